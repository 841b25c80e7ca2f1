"""trace names open's flags and a file's mode as perf does, since scripts look for them."""


def test_flags_and_modes(perch):
    script = "touch file; chmod 4751 file; mkfifo -m 600 fifo"
    text = perch.run("trace", "-e", "openat,fchmodat,mknodat", "sh", "-c", script).stderr
    assert "flags: CREAT|NOCTTY|NONBLOCK|WRONLY, mode: IRUGO|IWUGO)" in text
    assert "mode: IXUGO|ISUID|IRUSR|IWUSR|IRGRP)" in text
    assert "mode: IFIFO|IRUSR|IWUSR" in text
