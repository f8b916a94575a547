"""What the release left on a disk: its chats, an archive, its settings, and its models, one of them half there."""

import json
import shutil
import time
from pathlib import Path
from subprocess import Popen

from app import SETTINGS, download
from caller import Caller, calling
from machine import FIXTURES, RELEASE, Machine, load
from recording import Recording, swap

from cli import LIBRARY_WORDING

DISK = RELEASE / "disk.json"
HALF = 1_000_000


def leave(machine: Machine, recording: Recording, hub: Popen[str]) -> None:
    """Uses the release, and writes down its files. Those of a model are named by the fixture that they copy."""
    with calling(machine, recording) as app:
        app.call("save_settings", settings={**SETTINGS, "think": True, "device": {"backend": "cpu", "name": "CPU"}})
        app.method(window_size={"width": 900, "height": 700, "maximized": True})
        app.call("choose_model", name=download(app, "acme/plain"))
        app.await_model()
        app.call("add_model_folder", FIXTURES / "checkpoints/toy-mlx-4bit")
        app.call("choose_download_folder", machine.root / "drive")
        download(app, "acme/toy:Q8_0")
        print(f"hang model.safetensors {HALF}", file=hub.stdin, flush=True)
        hub.stdout.readline()
        name = app.call("download_model", name="acme/other")
        while not any(part.stat().st_size == HALF for part in machine.root.rglob("*.incomplete")):
            time.sleep(0.05)
        app.call("pause_download", name=name)

    originals = [*FIXTURES.glob("checkpoints/toy/*"), *FIXTURES.glob("checkpoints/toy-Q8_0/*")]

    def describe(file: Path) -> dict[str, object]:
        if file.is_symlink():
            return {"link": str(file.readlink())}
        content = file.read_bytes()
        if "blobs" in file.parts:
            original = next(it for it in originals if it.read_bytes().startswith(content))
            return {"copy": str(original), "bytes": len(content)}
        return {"text": content.decode()}

    files = [file for pattern in ("data/*.json", "hf/**/*", "drive/**/*") for file in machine.root.glob(pattern)]
    disk = {str(file.relative_to(machine.root)): describe(file) for file in sorted(files) if file.is_file()}
    DISK.write_text(json.dumps(swap(disk, recording.places), indent=1) + "\n")


def restore(machine: Machine, recording: Recording) -> None:
    shutil.copytree(RELEASE / "data", machine.root / "data")
    for name, entry in swap(load(DISK), {name: place for place, name in recording.places.items()}).items():
        file = machine.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if "link" in entry:
            file.symlink_to(entry["link"])
        elif "copy" in entry:
            file.write_bytes(Path(entry["copy"]).read_bytes()[: entry["bytes"]])
        else:
            file.write_text(entry["text"])


def read_chats(app: Caller) -> None:
    for chat in app.call("chats", limit=10):
        opened = app.call("open_chat", place={"chat": chat["id"]})
        for message in opened["page"]["messages"]:
            for version in message["versions"]:
                app.call("open_chat", place={"message": version})
            for attached in message["attachments"]:
                app.method(attachment=f"{attached['file']['hash']}.original")
    app.call("search", query="digit seven")


def replay(machine: Machine, recording: Recording) -> None:
    restore(machine, recording)
    with calling(machine, recording) as app:
        app.await_model()
        app.call("start")
        app.method(window_size=None)
        read_chats(app)
        app.call("list_models", vague=LIBRARY_WORDING)
        app.call("list_downloads", vague={"title"})
        download(app, "acme/other")
        app.call("remove_model", name="acme/toy:Q8_0")
        recording.hold("left of a removed model", list(map(str, machine.root.glob("drive/models--acme--toy/blobs/*"))))
        app.call("list_models", vague=LIBRARY_WORDING)


def replay_archive(machine: Machine, recording: Recording) -> None:
    with calling(machine, recording) as app:
        app.call("chats", limit=10)
        app.call("import_archive", RELEASE / "chats.zip")
        read_chats(app)
