"""A lesson and its models as one folder or one zip file, to hand to a class."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from hashlib import sha256
from pathlib import Path

from ...engine.errors import LabError
from ...engine.files import read_text, write_atomically
from ...engine.models.addresses import Address, lessons_home, resolve

LESSON = "lesson.txt"
MOST_BYTES = 2 * 10**9  # unpacked
MODEL_LINE = re.compile(r"(?im)^([ \t]*model[ \t]*:[ \t]*)(\S.*?)[ \t\r]*$")


def model_of(name: str, folder: Path) -> Address:
    """A lesson's model: a bundled one, else one beside the lesson, else any other that can be named."""
    place, at, step = name.rpartition("@") if re.search(r"@\d+$", name) else (name, "", "")
    beside = folder / place
    if beside.exists() and not Address(place).is_bundled:
        return resolve(f"{beside.absolute()}{at}{step}")
    return resolve(name)


def lesson_file(path: Path) -> Path:
    """The lesson's own text, given that or a bundle."""
    if path.is_file() and zipfile.is_zipfile(path):
        path = _unpacked(path)
    if not path.is_dir():
        return path
    for pattern in (LESSON, f"*/{LESSON}", "*.txt", "*/*.txt"):  # a folder that was zipped by hand lies one deeper
        texts = [file for file in sorted(path.glob(pattern)) if not file.name.startswith(".")]
        lessons = [file for file in texts if file.name == LESSON or re.search(r"(?m)^\s*(##|---)", read_text(file))]
        if len(lessons) > 1:
            raise LabError(f"There are several lessons: {', '.join(file.name for file in lessons)}. Open one of them.")
        if lessons:
            return lessons[0]
    raise LabError(f"{path.name} holds no lesson. It should have a text file such as {LESSON}.")


def _unpacked(archive: Path) -> Path:
    """Among the user's data, so that --resume still finds the models."""
    try:
        with zipfile.ZipFile(archive) as contents:
            entries = contents.infolist()
            if sum(entry.file_size for entry in entries) > MOST_BYTES:
                raise LabError(f"{archive.name} holds over {MOST_BYTES / 1e9:g} GB. Unpack it, and open the folder.")
            code = sha256(repr([(entry.filename, entry.CRC) for entry in entries]).encode()).hexdigest()[:12]
            folder = lessons_home() / code / archive.stem
            if not folder.exists():
                folder.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:  # so that it is whole, or not there
                    contents.extractall(Path(scratch, "all"))
                    shutil.move(Path(scratch, "all"), folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LabError(f"{archive.name} cannot be unpacked: {error}") from error
    return folder


def pack(lesson: Path, out: Path) -> dict[str, Path]:
    """Gives the models that went in, by their names there. Bundled ones and the hub's are left out."""
    models: dict[str, Path] = {}

    def renamed(line: re.Match[str]) -> str:
        try:
            address = model_of(line[2], lesson.parent)
        except LabError:  # the lesson has been read and its models found, so this is a line of its prose
            return line[0]
        if address.is_bundled or not address.path:
            return line[0]
        name = address.path.name
        if Address(name).is_bundled or name == LESSON or models.get(name, address.path) != address.path:
            name = f"{len(models) + 1}-{name}"
        name = next((known for known, path in models.items() if path == address.path), name)
        models[name] = address.path
        return line[1] + name + ("" if address.step is None else f"@{address.step}")

    text = MODEL_LINE.sub(renamed, read_text(lesson))
    files = {name: path for name, path in models.items() if path.is_file()}
    for name, path in models.items():
        inside = (file for file in sorted(path.rglob("*")) if file.is_file())
        shown = (file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts))
        files |= {f"{name}/{file.relative_to(path).as_posix()}": file for file in shown}
    if sum(file.stat().st_size for file in files.values()) > MOST_BYTES:
        raise LabError(f"The models hold over {MOST_BYTES / 1e9:g} GB. Name a hub model, which each student can fetch.")
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(LESSON, text)
        for name, file in files.items():
            archive.write(file, name)
    write_atomically(out, data.getvalue())
    return models
