import json
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "tests" / "reference"
CHECKPOINTS = REFERENCE / "checkpoints"
CORPORA = ROOT / "assets" / "corpora"
GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOL_LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
PYTHIA = "EleutherAI/pythia-70m"


def copy_of(source, name="model"):
    """A copy in the test's own folder, to damage or to open by a short name."""
    return Path(shutil.copytree(source, name))


def edit(path, **fields):
    """Change the fields of a JSON file. One that is given as ... is removed."""
    values = (json.loads(path.read_text("utf-8")) if path.exists() else {}) | fields
    path.write_text(json.dumps({name: value for name, value in values.items() if value is not ...}))
