"""Another program's side of the clipboard.

With no arguments it prints the clipboard's text. With a type it offers its standard input as that type.
"""

import sys

import gi  # type: ignore[import-not-found]

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk  # type: ignore[import-not-found]

if len(sys.argv) == 1:
    print(Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).wait_for_text() or "", end="")
else:
    kind, content = Gdk.Atom.intern(sys.argv[1], False), sys.stdin.buffer.read()
    owner = Gtk.Invisible()
    owner.connect("selection-get", lambda _owner, data, *_: data.set(kind, 8, content))
    Gtk.selection_add_target(owner, Gdk.SELECTION_CLIPBOARD, kind, 0)
    Gtk.selection_owner_set(owner, Gdk.SELECTION_CLIPBOARD, Gdk.CURRENT_TIME)
    print("offered", flush=True)
    Gtk.main()
