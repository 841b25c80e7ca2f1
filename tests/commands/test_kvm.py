"""kvm: exits from a virtual machine. Real KVM is tried in the guest."""


from tracepoints import Traced, machines


@machines
def test_exits_from_a_guest(perch, machine):
    recording = Traced(["kvm:kvm_exit", "kvm:kvm_entry", "kvm:kvm_pio"], machine)
    for number in range(3):
        recording.hit("kvm_exit", 100 * number, 7, exit_reason=30, isa=1)
        recording.hit("kvm_pio", 100 * number + 2, 7, rw=1, port=0x3F8)
        recording.hit("kvm_entry", 100 * number + 10 * (number + 1), 7)
    recording.hit("kvm_exit", 1000, 8, exit_reason=12, isa=1, vcpu_id=1)
    recording.hit("kvm_entry", 1140, 8, vcpu_id=1)
    recording.write("perf.data.guest")

    def rows(*words):
        return [line.split(" (")[0] for line in perch.lines("kvm", "stat", "report", *words)[2:-1]]

    port, halt = (
        "IO 3 75.00% 30.00% 10.00us 30.00us 20.00us",
        "HLT 1 25.00% 70.00% 140.00us 140.00us 140.00us",
    )
    assert rows() == [port, halt] == rows("-k", "time")[::-1]
    assert rows("--vcpu", "1") == ["HLT 1 100.00% 100.00% 140.00us 140.00us 140.00us"]
    assert rows("--event", "ioport") == ["0x3f8:POUT 3 100.00% 100.00% 8.00us 28.00us 18.00us"]
    assert perch.lines("kvm", "stat", "report", "--duration", "10")[:3] == [
        "1000120000 VM 7, vcpu 0: IO event took 20usec",
        "1000230000 VM 7, vcpu 0: IO event took 30usec",
        "Analyze events for all VMs, all VCPUs:",
    ]
    assert rows("-p", "8") == rows("--time", "1.0009,") == rows("--vcpu", "1")
    assert "no such exits" in perch.refusal("kvm", "stat", "report", "--vcpu", "2")


def test_a_recording_of_something_else(perch):
    assert "'perch kvm stat record'" in perch.refusal(
        "kvm", "stat", "report", "-i", perch.record("true")
    )
