"""A small window that offers its arguments as a drag of URIs, as a file manager or a browser does."""

import sys

import gi  # type: ignore[import-not-found]

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk  # type: ignore[import-not-found]


def say(word: str) -> None:
    print(word, flush=True)


def give(_widget: Gtk.Widget, _context: Gdk.DragContext, data: Gtk.SelectionData, *_: int) -> None:
    data.set_uris(sys.argv[1:])
    say("accepted")


window = Gtk.Window(title="Drag source")
window.set_default_size(60, 60)
window.move(1530, 930)
window.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
window.drag_source_add_uri_targets()
window.connect("drag-data-get", give)
window.connect("drag-begin", lambda *_: say("begun"))
window.connect("drag-end", lambda *_: say("ended"))
window.show_all()
Gtk.main()
