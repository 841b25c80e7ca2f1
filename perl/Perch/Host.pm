# Runs a perf script on the messages that perch sends. As in perf, the script is Perl's main
# program, so its #! line, DATA and $0 are as usual, and the handlers are called once it has ended.
#
# @ARGV: DESCRIPTOR live|file run SCRIPT [ARGUMENT...]
#        DESCRIPTOR live|file generate
package Perch::Host;

use strict;
use warnings;
use Perch::Dispatch;
use Perch::Messages;
use Perch::Starter;

my ($descriptor, $source, $task) = splice @ARGV, 0, 4;
my $messages           = defined $task && Perch::Messages->new($descriptor);
my $pid                = $$;
my $ignores_interrupts = ($SIG{INT} // '') eq 'IGNORE';

$ENV{PERF_EXEC_PATH} //= '/usr/lib/perf-core';

# Ctrl-C on `record | script` is for the recorder, whose end is then waited for. Otherwise it goes
# on to trace_end, and one more ends a handler that is stuck.
sub _catch_interrupts {
    my $spare = $source eq 'live' ? 1 : 0;
    $SIG{INT} = sub {
        return if $spare--;
        $messages->{is_stopped} = 1;
        $SIG{INT} = 'DEFAULT';
    };
    return;
}

# Perl takes signals' handlers from the kernel when the main program ends, but leaves them in %SIG.
sub _restore_signals {
    my %handlers = %SIG;
    $SIG{$_} = $handlers{$_} for grep { $handlers{$_} } keys %handlers;
    return;
}

sub _run {
    _restore_signals();
    $messages->wait_until_ready;
    return Perch::Starter::write_script($messages->{events}) if $task eq 'generate';
    main::trace_begin()                                      if defined &main::trace_begin;
    _catch_interrupts()                                      if !$ignores_interrupts;
    Perch::Dispatch::run($messages);
    main::trace_end() if defined &main::trace_end;
    return;
}

sub _after_main_program {
    return if $? || $$ != $pid;
    my $has_ended = eval { _run(); 1 };
    print {*STDERR} $@ if !$has_ended;
    $? = $has_ended ? 0 : 255;
    return;
}

# The END block that is compiled last runs first, so the script's own come after trace_end. And
# `die` makes an exit status of errno, which loading modules has set.
INIT {
    if (open my $source_code, '<&=', 4) { close $source_code }    # the script has no use for it
    eval 'END { _after_main_program() } 1' or die $@;             ## no critic (StringyEval)
    $! = 0;
}

1;
