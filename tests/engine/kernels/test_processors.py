"""The kernels on processors other than this one, and what a first compile is like."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import CHECKPOINTS, ROOT
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c"}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it compiles for another x86 processor")
FOR_ARM = """
import re, sys, numba
from llvmlite import binding
from llmlab.engine.kernels import compiling, operations, sharing, team
from llmlab.engine.transformer.linear import BFLOAT16, BLOCKS, FLOAT16, FLOAT32

# Numba would compile each function for this processor at once. Keep Arm's pause out of its way until then.
sharing._IS_X86, call = False, sharing.call
sharing.call = lambda builder, name, *rest: call(builder, name.replace("llvm.aarch64.", "arm_"), *rest)
binding.add_symbol("arm_isb", 1)
kernels = []
operations.cached_kernel = team.kernel = lambda *arguments: kernels.append(compiling.kernel(*arguments))
operations.CompiledOperations([FLOAT32, FLOAT16, BFLOAT16, BLOCKS])
binding.initialize_all_targets(), binding.initialize_all_asmprinters()
arm = binding.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
for kernel in kernels:
    (code,) = kernel.inspect_llvm().values()
    code = re.sub("target (triple|datalayout).*", "", code).replace("@arm_", "@llvm.aarch64.")
    # Making x86 code has left its mark on Numba's own counting of references.
    code = code.replace("@llvm.x86.atomic", "@count_references")
    code = re.sub(r"(@count_references.*) immarg", r"\\1", code)
    print(arm.emit_assembly(binding.parse_assembly(code)))
"""


@on_x86
def test_the_kernels_are_right_with_the_narrower_vectors_of_avx2(tmp_path):
    env = os.environ | AVX2 | {"NUMBA_CACHE_DIR": str(tmp_path)}
    lanes = [sys.executable, "-c", "from llmlab.engine.kernels.vectors import LANES; print(LANES)"]
    assert subprocess.run(lanes, env=env, capture_output=True).stdout == b"8\n"
    tests = [Path(__file__).with_name("test_kernels.py"), ROOT / "tests/engine/transformer"]
    result = subprocess.run(["pytest", "-q", "-p", "no:cacheprovider", *tests], env=env, cwd=ROOT, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


@on_x86
def test_the_kernels_compile_to_vector_instructions_for_arm(tmp_path):
    env = os.environ | AVX2 | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", FOR_ARM], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(instruction in result.stdout for instruction in ("\tfmla\tv", "\tfcvtl\tv", "\tprfm", "\tisb"))


def test_a_first_compile_is_shown_and_is_cached(tmp_path):
    shown = []
    for _ in range(2):
        with Terminal("llmlab", "info", CHECKPOINTS / "llama", env={"NUMBA_CACHE_DIR": str(tmp_path)}) as terminal:
            terminal.expect("vocabulary", seconds=120)
            shown.append(b"compiling for this processor" in terminal.received)
    assert shown == [True, False]
