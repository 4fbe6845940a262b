"""Runs a job with each rank under debugpy, says when all listen, and leaves nothing behind.

Its own directory is a temporary one (see debug_run.sh), and goes too.
"""
import argparse
import contextlib
import hashlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time

import debug_console
import debug_proxy
import debug_records
import debug_system

HERE = os.path.dirname(os.path.abspath(__file__))
# A file, so that a `pgrep -f` in the job does not find the job's own text.
COMMAND = os.path.join(HERE, "command")
# Holds the ranks' sitecustomize.py, and their reports.
HOOK = os.path.join(HERE, "hook")
# An environment that its tool has made anew has lost the .pth file that names this.
KEPT_DEBUGPY = os.path.expanduser("~/.local/share/envboot/debugpy-1/python%d.%d"
                                  % sys.version_info[:2])
# Launchers start their ranks together, so one that is this late will not come.
STRAGGLER_SECONDS = 30
REMINDER_SECONDS = 20
WHAT_A_RANK_IS = "A rank is a Python process that has LOCAL_RANK set, as torchrun's do."
MATCH_RANKS = "Make the step's `ranks` equal to the launcher's count, such as --nproc_per_node."
NO_OWN_DEBUGPY = "If the command starts debugpy itself, take that out: envboot does it."


class Fault(Exception):
    """Its arguments are the cause and the remedy."""


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", required=True)
    parser.add_argument("--ranks", type=int, required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--wait-for", type=int, action="append", metavar="RANK")
    parser.add_argument("--task", help="names the step, if its task runs this")
    parser.add_argument("--stop", action="store_true", help="end the job that the task started")
    parser.add_argument("--check", action="store_true", help="succeed once the job is ready")
    parser.add_argument("--relay", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.wait_for = options.wait_for or list(range(options.ranks))
    return options


def check_can_start(options):
    if not importlib.util.find_spec("debugpy") and not os.path.isdir(KEPT_DEBUGPY):
        raise Fault(f"{sys.executable} has no debugpy", "Run `envboot apply` first.")
    if not os.path.isdir(options.workspace):
        raise Fault(f"there is no directory {options.workspace}",
                    "Make it in an earlier step of the recipe, and run `envboot apply`.")


def open_ports(options, proxy):
    for rank in range(options.ranks):
        try:
            proxy.listen(rank, options.port + rank)
        except PermissionError:
            raise Fault(f"only root may listen on port {options.port + rank}",
                        "Give the step a `port` above 1023.") from None
        except OSError:
            raise Fault(f"port {options.port + rank} is in use on the host",
                        "Stop what listens there, or give the step another `port`.") from None


def place_hook(record):
    os.mkdir(HOOK)
    os.rename(os.path.join(HERE, "debug_rank.py"), os.path.join(HOOK, "sitecustomize.py"))
    # For a script that sets PYTHONPATH anew. Outside the job, the line does nothing.
    with contextlib.suppress(OSError), open(record.hook, "x") as file:
        file.write(f"import os, sys; {HOOK!a} == os.environ.get('ENVBOOT_DEBUG_DIR') "
                   f"and sys.path.insert(0, {HOOK!a})\n")


def start_job(options, wait_for, console):
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("LOCAL_RANK", "ENVBOOT_DEBUG_RANK")}
    environment.update(
        ENVBOOT_DEBUG_DIR=HOOK,
        ENVBOOT_DEBUG=json.dumps([options.ranks, options.port, wait_for]),
        PYTHONPATH=os.pathsep.join(filter(None, [HOOK, os.environ.get("PYTHONPATH")])),
        PYTHONUNBUFFERED="1",
        PYDEVD_DISABLE_FILE_VALIDATION="1")
    shell = ["bash", "-e", "-o", "pipefail"] if shutil.which("bash") else ["sh", "-e"]
    return subprocess.Popen(shell + [COMMAND], cwd=options.workspace,
                            env=environment, **console.job_streams)


def report_files():
    return [os.path.join(HOOK, name) for name in os.listdir(HOOK) if name.endswith(".json")]


class Job:
    """Follows the command, and what its ranks report (see debug_rank.py)."""

    def __init__(self, options, start, console):
        self.options = options
        self.start = start
        self.console = console
        self.status = None
        self.ranks = {}
        self.last_news = time.monotonic()
        for path in report_files():
            os.remove(path)
        self.process = start_job(options, start.wait_for, console)

    def look(self):
        self.console.wait(0.1)
        for pid, status in debug_system.reap():
            if pid == self.process.pid:
                self.status = self.process.returncode = status
        for path in report_files():
            with open(path) as file:
                self.take_report(json.load(file))
        self.start.ports = {rank: report["port"] for rank, report in self.ranks.items()
                            if "port" in report and debug_system.is_alive(report["pid"])}

    def take_report(self, report):
        wanted = self.options.ranks
        if report["state"] == "own debugpy":
            raise Fault("the command starts debugpy itself", NO_OWN_DEBUGPY)
        rank = report["rank"]
        if report["state"] == "surplus":
            raise Fault(f"the job starts {report['count'] or f'at least {rank + 1}'} rank(s), "
                        f"but `ranks` is {wanted}", MATCH_RANKS)
        if report["state"] == "failed":
            raise Fault(f"rank {rank} cannot start debugpy: {report['reason']}",
                        "The job must run in the step's Python environment: see the step's `in`.")
        if rank not in self.ranks:
            self.last_news = time.monotonic()
        self.ranks[rank] = report

    def check_alive(self):
        # A script may end, and leave the launcher in the background.
        if self.status or (self.status == 0 and not debug_system.descendants()):
            if self.status:
                hint = "Its output is above."
            else:
                hint = MATCH_RANKS if self.ranks else WHAT_A_RANK_IS
            raise Fault(f"the job ended with status {self.status} when {len(self.ranks)} of "
                        f"{self.options.ranks} rank(s) had started", hint)
        for rank, report in self.ranks.items():
            is_wanted = rank in self.start.wait_for and rank not in self.start.attached
            if is_wanted and not debug_system.is_alive(report["pid"]):
                raise Fault(f"rank {rank} ended before a debugger could attach",
                            "Its output is above.")

    def check_stragglers(self):
        waited = time.monotonic() - self.last_news
        if not self.ranks and waited > REMINDER_SECONDS:
            self.console.say(f"No rank has started yet. {WHAT_A_RANK_IS}")
            self.last_news = float("inf")
        elif 0 < len(self.ranks) < self.options.ranks and waited > STRAGGLER_SECONDS:
            if not all(report["count"] for report in self.ranks.values()):
                raise Fault(f"the job started {len(self.ranks)} rank(s), "
                            f"but `ranks` is {self.options.ranks}", MATCH_RANKS)

    def is_ready(self):
        return sum("port" in report for report in self.ranks.values()) == self.options.ranks

    def is_over(self):
        return self.status is not None and (self.status != 0 or not any(
            debug_system.is_alive(report["pid"]) for report in self.ranks.values()))

    def follow(self, record):
        """Until the job ends, or a debugger asks for that."""
        while not self.is_ready() and not self.start.request:
            self.check_alive()
            self.check_stragglers()
            self.look()
        if self.is_ready():
            record.set("ready")
            self.console.ready()
        while not self.is_over() and not self.start.request:
            self.look()


def end_job():
    debug_system.end_processes(debug_system.descendants)


def run(options, record, console, stack):
    check_can_start(options)
    proxy = debug_proxy.Proxy(options.workspace, options.wait_for,
                              lambda: options.task or record.has("joined"))
    stack.callback(proxy.close)
    open_ports(options, proxy)
    record.publish()
    place_hook(record)
    debug_system.adopt_orphans()
    stack.callback(end_job)
    stack.callback(ignore_signals)
    while True:
        job = Job(options, proxy.start, console)
        job.follow(record)
        if job.start.request == debug_proxy.STOP:
            console.say("Stopping the job, since its debugger has left.")
            return 0
        if not job.start.request:
            return job.status
        console.say("Starting the job again.")
        end_job()


def stop_own_job(options):
    for other in debug_records.running():
        if other.task == options.task and not other.stop():
            raise Fault(f"the job of an earlier debug run does not end (process {other.pid})",
                        f"End it with `kill -9 {other.pid}`, and press F5 again.")


def wait_for_other(record, console):
    """Returns the same job, once it is ready, if another run has started it. Otherwise None."""
    while True:
        other = next((other for other in debug_records.running() if other.port == record.port),
                     None)
        if other and not record.may_join(other):
            raise Fault(f"port {record.port} is in use on the host, by another debug run",
                        f"End that run with Ctrl-C or `kill {other.pid}`, "
                        "or give the step another `port`.")
        if not other or other.has("ready"):
            return other
        console.wait(0.2)


def supervise(options, record, console, stack):
    if options.stop:
        stop_own_job(options)
        return 0
    if options.check:
        if not wait_for_other(record, console):
            raise Fault("the job is not running",
                        'Read the terminal of the task "start the job", and end it with Ctrl-C.')
        return 0
    console.say(f"Starting the job, with {options.ranks} rank(s).")
    if options.task:
        stop_own_job(options)
    other = wait_for_other(record, console)
    if not other:
        return run(options, record, console, stack)
    other.set("joined")
    console.say("It is running already, in another terminal.")
    console.ready()
    return 0


def own_record(options):
    with open(COMMAND, "rb") as file:
        # A digest, since the record outlives a job that is killed.
        identity = [options.workspace, hashlib.sha256(file.read()).hexdigest(), options.ranks]
    hook = os.path.join(sysconfig.get_path("purelib"), os.path.basename(HERE) + ".pth")
    return debug_records.Record(os.getpid(), HERE, hook, options.port, options.task, identity)


STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


def ignore_signals():
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def stop(*_):
    ignore_signals()
    raise debug_console.Stopped


def main():
    options = parse_options()
    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    console = (debug_console.Relay if options.relay else debug_console.Terminal)(options)
    fault = None
    try:
        with contextlib.ExitStack() as stack:
            record = own_record(options)
            stack.callback(record.remove)
            status = supervise(options, record, console, stack)
    except debug_console.Stopped:
        status = 130
    except Fault as error:
        status, fault = 1, error.args
    except OSError as error:
        status, fault = 1, (str(error), "")
    with contextlib.suppress(debug_console.Stopped, OSError):
        console.finish(status, fault)
    return status


if __name__ == "__main__":
    sys.exit(main())
