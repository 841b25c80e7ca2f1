"""perch, run in a guest."""

from support import Perch, checked, environment

TOOLS = "/usr/sbin:/usr/bin:/busybox"


class Guest(Perch):
    """The home folder is on both sides: `host` is the host's perch, in that same folder."""

    def __init__(self, machine, build, home):
        super().__init__(build, home)
        self.machine = machine
        self.host = Perch("build", home)

    def execute(self, *words, user=None, status=0, env=None, input=b"", timeout=120):
        """Runs any program, as root or as `user`. Signal N makes the status 128 + N."""
        if user:
            words = ("setpriv", "--reuid", user, "--regid", user, "--clear-groups", *words)
        variables = environment(self.home, PATH=f"{self.build}:{TOOLS}") | (env or {})
        return checked(self.machine.run(words, self.home, variables, input, timeout), status)

    def run(self, *words, **options):
        return self.execute(self.path, *words, **options)

    def shell(self, script, **options):
        """The output of a script, which stops at its first failure. perch is on its PATH."""
        return self.execute("sh", "-ec", script, **options).stdout

    def top(self, *words, until):
        """What top prints, up to the sixth line that has the pattern."""
        script = f"\"$@\" | awk '{{print}} /{until}/ && ++n > 5 {{exit}}'"
        return self.execute("sh", "-c", script, "sh", self.path, "top", *words).stdout

    def compile(self, output, *words, **options):
        if "triplet" in self.machine.facts:
            options["compiler"] = str(self.machine.files / "cc")
        return super().compile(output, *words, **options)


def in_leaf(perch, *words):
    """The stacks of chain.c's busy function. Emulated, its start takes a share that varies."""
    return [stack for stack in perch.stacks("--no-inline", *words) if stack.startswith("leaf;")]
