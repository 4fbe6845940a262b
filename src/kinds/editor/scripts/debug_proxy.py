"""Stands between each debugger and its rank, to hear Stop and Restart, and to map linked folders.

VS Code's own hooks cannot tell Stop and Restart. It runs a postDebugTask also when a rank ends by
itself, while another may still be saving, and its Restart reaches only one session of a compound.
"""
import contextlib
import itertools
import json
import os
import socket
import threading
import time

STOP = "stop"
RESTART = "restart"
# For the debuggers to hear that the job has ended, and to leave.
FAREWELL_SECONDS = 2


def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def read_messages(connection):
    """Those of the Debug Adapter Protocol, up to the end or to anything else."""
    with contextlib.suppress(OSError, ValueError, KeyError), connection.makefile("rb") as stream:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            headers = dict(line.split(b":", 1)
                           for line in iter(lambda: stream.readline().strip(), b""))
            yield json.loads(stream.read(int(headers[b"Content-Length"])))


def write_message(connection, message):
    body = json.dumps(message).encode()
    with contextlib.suppress(OSError):
        connection.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def map_real_paths(attach, folder):
    """Python names most files by their real paths, and debugpy maps paths as text. So in a folder
    that is a link, it would show a stop under a path that the window does not have."""
    given = attach.get("pathMappings")
    mappings = given or [{"localRoot": folder, "remoteRoot": folder}]
    real = [dict(mapping, remoteRoot=os.path.realpath(root)) for mapping in mappings
            for root in [mapping.get("remoteRoot", "")]
            if os.path.isabs(root) and os.path.realpath(root) != os.path.normpath(root)]
    if real:
        # Once there is a mapping, a file that none covers opens as a read-only copy.
        others = [] if given else [{"localRoot": "/", "remoteRoot": "/"}]
        attach["pathMappings"] = mappings + real + others


class Start:
    """One start of the job."""

    def __init__(self, wait_for):
        self.wait_for = wait_for
        self.ports = {}  # debugpy's own, for each rank that listens
        self.sessions = {}
        self.attached = set()  # the ranks that have had a debugger
        self.request = None


class Session:
    def __init__(self, proxy, rank, client):
        self.proxy = proxy
        self.rank = rank
        self.client = client
        self.writing = threading.Lock()
        self.start = None
        self.has_ended = False  # from the rank's side

    def tell(self, **message):
        with self.writing:
            write_message(self.client, {"seq": 0, **message})

    def connect(self):
        """After Restart, the debugger is back long before the rank is."""
        while True:
            self.start = self.proxy.start
            with contextlib.suppress(KeyError, OSError):
                return socket.create_connection(("127.0.0.1", self.start.ports[self.rank]))
            time.sleep(0.1)

    def pass_replies(self, debugpy):
        for message in read_messages(debugpy):
            self.has_ended |= message.get("event") == "terminated"
            if self.start.request != RESTART:
                self.tell(**message)
        if self.start.request != RESTART and not self.has_ended:
            self.has_ended = True
            self.tell(type="event", event="terminated")

    def disconnect(self, request, debugpy):
        """With no answer, VS Code keeps the session for seconds, and takes F5 for Continue."""
        self.proxy.leave(self, (request.get("arguments") or {}).get("restart"))
        if self.start.request or self.has_ended:
            self.tell(type="response", request_seq=request["seq"], command="disconnect",
                      success=True)
        else:
            write_message(debugpy, request)

    def pass_requests(self, messages, debugpy):
        """Once the job is to end, debugpy hears no more: it would let a paused rank run on."""
        for message in messages:
            if message.get("command") == "attach":
                map_real_paths(message["arguments"], self.proxy.folder)
            if message.get("command") == "disconnect":
                self.disconnect(message, debugpy)
            elif not self.start.request:
                write_message(debugpy, message)
        self.proxy.leave(self, False)
        if not self.start.request:
            hang_up(debugpy)

    def serve(self):
        """debugpy would take a port scanner for its debugger, so the client must speak first."""
        with self.client:
            messages = read_messages(self.client)
            first = next(messages, None)
            if not first:
                return
            with self.connect() as debugpy:
                self.start.sessions.setdefault(self.rank, self)
                self.start.attached.add(self.rank)
                replies = in_thread(self.pass_replies, debugpy)
                self.proxy.serving.append(threading.current_thread())
                self.pass_requests(itertools.chain([first], messages), debugpy)
                replies.join()


class Proxy:
    """`stop_ends_job` is a function, which is asked when a debugger leaves a live rank."""

    def __init__(self, folder, wait_for, stop_ends_job):
        self.folder = folder
        self.start = Start(wait_for)
        self.stop_ends_job = stop_ends_job
        self.lock = threading.Lock()
        self.listeners = []
        self.serving = []

    def listen(self, rank, port):
        listener = socket.socket()
        self.listeners.append(listener)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
        in_thread(self.accept, rank, listener)

    def accept(self, rank, listener):
        with contextlib.suppress(OSError):
            while True:
                in_thread(Session(self, rank, listener.accept()[0]).serve)

    def leave(self, session, restarts):
        start = session.start
        with self.lock:
            if start.request or start.sessions.get(session.rank) is not session:
                return
            del start.sessions[session.rank]
            if session.has_ended:
                return
            if restarts:
                self.restart(start, session.rank)
            elif self.stop_ends_job():
                start.request = STOP

    def restart(self, start, rank):
        """This event makes VS Code attach again by itself. Only ranks that get a debugger wait."""
        others = [other for other in list(start.sessions.values()) if not other.has_ended]
        self.start = Start([rank] + [other.rank for other in others])
        start.request = RESTART
        for other in others:
            other.tell(type="event", event="terminated", body={"restart": True})

    def close(self):
        for listener in self.listeners:
            hang_up(listener)
            listener.close()
        deadline = time.monotonic() + FAREWELL_SECONDS
        for thread in self.serving:
            thread.join(max(0, deadline - time.monotonic()))
