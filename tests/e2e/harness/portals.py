"""Stands in for a Wayland desktop's portals. A line of input presses the snip's shortcut, and says how it ends."""

import shutil
import sys
from pathlib import Path

from gi.repository import Gio, GLib

PICTURE, COPY = sys.argv[1:]
PATH, PORTAL = "/org/freedesktop/portal/desktop", "org.freedesktop.portal."
VERSION = '<property name="version" type="u" access="read"/>'


def method(name, *types):
    arguments = "".join(f'<arg type="{type}" direction="in"/>' for type in types)
    return f'<method name="{name}">{arguments}<arg type="o" direction="out"/></method>'


XML = f"""<node>
<interface name="{PORTAL}Screenshot">{method("Screenshot", "s", "a{sv}")}{VERSION}</interface>
<interface name="{PORTAL}GlobalShortcuts">
  {method("CreateSession", "a{sv}")}{method("BindShortcuts", "o", "a(sa{sv})", "s", "a{sv}")}{VERSION}
</interface></node>"""
state = {"snip": "taken", "session": "/"}


def text(value):
    return GLib.Variant("s", value)


def answer(bus, sender, _path, _interface, name, arguments, call):
    options, caller = arguments[-1], sender[1:].replace(".", "_")
    code, results = 0, {}
    if name == "CreateSession":
        state["session"] = f"{PATH}/session/{caller}/{options['session_handle_token']}"
        results = {"session_handle": text(state["session"])}
    elif name == "BindShortcuts":
        print("bound", *(f"{id}={it['preferred_trigger']}" for id, it in arguments[1]), sep=";", flush=True)
        keys = [(id, {"description": text(id), "trigger_description": text("keys")}) for id, _ in arguments[1]]
        results = {"shortcuts": GLib.Variant("a(sa{sv})", keys)}
    elif state["snip"] == "forbidden":
        return call.return_dbus_error(f"{PORTAL}Error.NotAllowed", "no")
    elif state["snip"] == "cancelled" or not options["interactive"]:
        code = 1
    else:
        results = {"uri": text(Path(shutil.copy(PICTURE, COPY)).as_uri())}
    request = f"{PATH}/request/{caller}/{options['handle_token']}"
    call.return_value(GLib.Variant("(o)", (request,)))
    bus.emit_signal(sender, request, f"{PORTAL}Request", "Response", GLib.Variant("(ua{sv})", (code, results)))
    print("answered", name, code, flush=True)


def obey(*_):
    state["snip"] = sys.stdin.readline().strip()
    press = GLib.Variant("(osta{sv})", (state["session"], "Snip and ask", 0, {}))
    bus.emit_signal(None, PATH, f"{PORTAL}GlobalShortcuts", "Activated", press)
    return True


bus = Gio.bus_get_sync(Gio.BusType.SESSION)
for interface in Gio.DBusNodeInfo.new_for_xml(XML).interfaces:
    bus.register_object(PATH, interface, answer, lambda *_: GLib.Variant("u", 2), None)
Gio.bus_own_name_on_connection(bus, f"{PORTAL}Desktop", 0, lambda *_: print("ready", flush=True), None)
GLib.io_add_watch(sys.stdin, GLib.IO_IN, obey)
GLib.MainLoop().run()
