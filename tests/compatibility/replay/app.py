"""Every command and event of `App::call`."""

import time
from typing import Any

from caller import Caller, calling
from machine import FIXTURES, PATIENCE_S, Machine
from recording import Recording

from cli import LIBRARY_WORDING

MEDIA = FIXTURES / "media"
SETTINGS = {
    "systemPrompt": "Be brief.",
    "think": False,
    "sampling": {"temperature": 0, "topK": 0, "topP": 1},
    "answerLimit": 64,
    "context": 2048,
    "device": None,
    "speculation": "lookup",
    "theme": "dark",
    "apiPort": None,
}


def replay(machine: Machine, recording: Recording) -> None:
    with calling(machine, recording, "checkpoints/toy") as app:
        app.await_model()
        window(app)
        chat = app.call("open_chat", place="new")["chat"]["id"]
        drafts(app, chat)
        answers(app, chat)
        chats(app, chat, machine)
        ask_each(app, machine)
        models(app, machine)
        app.call("no_such_command")
        app.call("draft", chat="not a number")
        app.call("set_database_aside", vague={"result"})


def window(app: Caller) -> None:
    app.call("start")
    app.call("save_settings", settings=SETTINGS)
    app.event("host.setTheme")
    app.await_model()
    app.call("save_settings", settings={**SETTINGS, "answerLimit": 0})
    app.call("start")
    app.call("api_url")
    app.call("open_link", url="https://localhost/")
    app.event("host.openLink")
    for command in ("show_data_folder", "open_log"):
        app.call(command)
        app.event("host.openPath")
    app.method(window_size={"width": 900, "height": 700, "maximized": True})
    app.method(window_size=None)
    app.method(menu="New Chat")
    app.event("menu")
    app.method(drag=True)
    app.event("drag")


def drafts(app: Caller, chat: int) -> None:
    def arrival() -> None:
        app.event("attaching")
        app.event("attached")

    app.method(drop=str(MEDIA / "red-top.png"))
    arrival()
    app.method(drop=str(MEDIA / "claims-900-megapixels.png"))
    arrival()
    app.method(paste={"name": "note.txt", "text": "Some words."})
    arrival()
    for command, picked in (("pick_attachments", "seven.wav"), ("paste", "formats/letter.pdf")):
        app.call(command, MEDIA / picked, chat=chat)
        arrival()
    app.call("save_draft", chat=chat, text="What do you see?")
    picture = app.call("draft", chat=chat)["attachments"][0]
    app.method(attachment=f"{picture['file']['hash']}.original")

    app.call("attach_sample", chat=chat)
    arrival()
    recording = app.begin({"call": {"command": "record", "arguments": {"chat": chat}}})
    app.event("recording", {"seconds"})
    app.call("end_recording", keep=True)
    app.recording.hold("record", app.end(recording))
    arrival()
    for attached in app.attempt("draft", chat=chat)["result"]["attachments"][1:]:
        app.call("detach", attachment=attached["id"])

    app.call("detail_costs", chat=chat, attachment=picture["id"])
    for detail in (140, None):
        app.call("set_detail", attachment=picture["id"], detail=detail)
        app.call("measure", chat=chat, text="What do you see?")


def answers(app: Caller, chat: int) -> None:
    app.call("send", chat=chat, text="What do you see?")
    first = app.answer()
    app.event("answerWaits", {"wait"})
    app.event("answerGrew", {"text"})
    app.call("regenerate", message=first)
    app.answer()
    app.call("show_version", message=first)
    app.call("edit", message=first, text="I see a red")
    question, edited = app.call("messages", chat=chat, start=0, end=10)["messages"]
    app.call("resume", message=edited["id"])
    app.answer()
    app.call("edit", message=question["id"], text="What colour is it?")
    app.answer()
    app.call("stop", chat=chat)


def chats(app: Caller, chat: int, machine: Machine) -> None:
    app.call("rename_chat", chat=chat, title="Shapes")
    app.call("pin_chat", chat=chat, pinned=True)
    hit = app.call("search", query="colour")[0]
    for place in ("latest", {"chat": chat}, {"message": hit["message"]}):
        app.call("open_chat", place=place)
    app.call("export_chat", machine.root / "chat.md", chat=chat)
    app.call("export_archive", machine.root / "chats.zip")
    app.event("transferBegan")
    app.call("stop_transfer")
    for command in ("delete_chat", "restore_chat", "delete_chat", "purge_chat"):
        app.call(command, chat=chat)
        app.call("chats", limit=10)
    app.call("import_archive", machine.root / "chats.zip")
    app.call("import_archive")


def ask_each(app: Caller, machine: Machine) -> None:
    chat = app.call("open_chat", place="new")["chat"]["id"]
    app.call("pick_attachments", MEDIA / "blue-left.png", chat=chat)
    app.call("ask_each", chat=chat, text="What do you see?")
    app.answer()
    question = app.call("messages", chat=chat, start=0, end=1)["messages"][0]["id"]
    app.call("rows", question=question)
    app.call("export_rows", machine.root / "rows.csv", question=question)
    app.recording.hold("rows.csv", (machine.root / "rows.csv").read_text(encoding="utf-8"))
    app.call("resume_each", question=question)


def download(app: Caller, name: str) -> Any:
    name = app.call("download_model", name=name)
    deadline = time.monotonic() + PATIENCE_S
    while app.attempt("list_downloads")["result"] and time.monotonic() < deadline:
        time.sleep(0.05)
    app.call("list_downloads")
    return name


def models(app: Caller, machine: Machine) -> None:
    for name in ("acme/plain", "acme/missing"):
        app.call("look_up_model", name=name)
    app.call("stop_look_up", name="acme/plain")
    app.call("choose_download_folder", machine.root / "drive")
    name = download(app, "acme/toy:Q8_0")
    app.call("pause_download", name=name)
    app.call("add_model_folder", FIXTURES / "checkpoints/toy-mlx-4bit")
    app.call("add_model_file", FIXTURES / "checkpoints/toy-Q8_0/toy-Q8_0.gguf")
    app.call("list_models", vague=LIBRARY_WORDING)
    app.call("choose_model", name=name)
    app.await_model()
    app.call("unload_model")
    app.await_model("unloaded")
    app.call("load_model")
    app.await_model()
    app.method(start_chat_with="checkpoints/toy")
    app.await_model()
    app.call("remove_model", name=name)
    app.call("forget_model_folder", folder=str(FIXTURES / "checkpoints/toy-mlx-4bit"))
    app.call("reset_download_folder")
    app.call("set_hub_token", token=None)
    app.call("list_models", vague=LIBRARY_WORDING)
    processors = [device for device in app.attempt("devices")["result"] if device["choice"]["backend"] == "cpu"]
    app.recording.hold("devices", processors, {"name", "reason"})
