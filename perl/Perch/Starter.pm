# Writes a script that has a handler for each of a recording's tracepoints.
package Perch::Starter;

use strict;
use warnings;
use Perch::Dispatch;

my @COMMON = qw(event_name context common_cpu common_secs common_nsecs common_pid common_comm
  common_callchain);

my $OPENING = <<'END';
# Run this with: perch script -s FILE

use lib "$ENV{'PERF_EXEC_PATH'}/scripts/perl/Perf-Trace-Util/lib";
use Perf::Trace::Context;
use Perf::Trace::Core;
use Perf::Trace::Util;

# Called before the first sample.
sub trace_begin {
}

# Called after the last.
sub trace_end {
}

# Called for every sample, with packed strings.
sub process_event {
    my ($event, $attr, $sample, $raw_data) = @_;
    my ($type, $config) = unpack 'L x4 Q', $attr;
    return if $type == 2;    # a tracepoint, which has had its handler
    my ($ip, $pid, $tid, $time, $period) = unpack 'Q l l Q x24 Q', $sample;
    printf "%s %d/%d type=%u config=%u ip=%#x period=%u\n",
      Perf::Trace::Util::nsecs_str($time), $pid, $tid, $type, $config, $ip, $period;
}

# Called for each tracepoint that has no handler below.
sub trace_unhandled {
    show(\@_);
}

sub show {
    my ($arguments, @fields) = @_;
    my ($name, undef, undef, $secs, $nsecs, $pid, $comm, $callchain) = @$arguments;
    print join(' ', sprintf('%u.%09u', $secs, $nsecs), $comm, $pid, $name, @fields), "\n";
    printf "    %16x %s\n", $_->{ip}, $_->{sym} ? $_->{sym}{name} : '[unknown]' for @$callchain;
}
END

# Names come from the recording, so only their letters and digits go into code.
sub _identifier {
    my ($text) = @_;
    return $text =~ s/\W/_/agr =~ s/\A(?![a-z]|_\w)/field_/air;
}

sub _shown {
    my ($event, $field, $variable) = @_;
    my $name = _identifier($field->{name});
    my ($table) = grep { $_->{field} eq $name } @{ $event->{tables} };
    return qq{"$name=\$$variable"} if !$table;
    my $function = defined $table->{separator} ? 'flag_str' : 'symbol_str';
    return qq{"$name=" . ($function(\$event_name, '$name', \$$variable) // \$$variable)};
}

sub _handler {
    my ($event) = @_;
    my @variables = @COMMON;
    my @shown;
    for my $field (@{ $event->{fields} }) {
        my $variable = _identifier($field->{name});
        $variable .= '_' while grep { $_ eq $variable } @variables, 'a', 'b';
        push @variables, $variable;
        push @shown,     _shown($event, $field, $variable);
    }
    my $list = join(', ', map { "\$$_" } @variables) =~ s/(.{1,88}(?:,|\z)) ?/        $1\n/gr;
    my $body =
        "    my (\n$list    ) = \@_;\n    show(\n"
      . join('', map { "        $_,\n" } '\@_', @shown)
      . "    );\n";

    # Some names, such as xhci-hcd's, cannot follow `sub`.
    return $event->{name} =~ /\A[a-z_]\w*::\w+\z/ai
      ? "\nsub $event->{name} {\n$body}\n"
      : "\n*{'$event->{name}'} = sub {\n$body};\n";
}

sub write_script {
    my ($events) = @_;
    my %seen;
    my @tracepoints =
      grep { $_->{name} && Perch::Dispatch::may_be_handler($_->{name}) && !$seen{ $_->{name} }++ }
      @$events;
    print $OPENING, map { _handler($_) } @tracepoints;
    close STDOUT or die "perch: cannot write the script: $!\n";
    return;
}

1;
