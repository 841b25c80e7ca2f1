# Calls a script's handlers, with the arguments that perf gives them.
package Perch::Dispatch;

use strict;
use warnings;
use Perch::Array;
use Perch::Messages;
use Perf::Trace::Core ();
use Symbol 'qualify_to_ref';

# Perl parses a template anew for each sample, and even spaces take time. a0 keeps the chain's place.
my $COMMON_TEMPLATE = 'x8LlQLlZ*a0';
my %TEMPLATES       = (q => 'q', Q => 'Q', s => 'L/a', a => 'QL/a');
my $CHAIN           = 7;                                               # among a handler's arguments

# The script is not yet compiled, so these are Perl's and perch's own.
my %OTHERS_PACKAGES = map  { $_ => 1 } keys %main::;
my @INSTALLED       = grep { !ref } @INC;

# A recording chooses its events' names, so it must not reach a function such as POSIX::_exit,
# even in a module that the script loads later.
sub may_be_handler {
    my ($name)   = @_;
    my ($system) = $name =~ /\A([\w-]+)::[\w-]+\z/a or return 0;
    return !$OTHERS_PACKAGES{"${system}::"} && !grep { -e "$_/$system.pm" } @INSTALLED;
}

# A format may have the name of a constant, in place of its value.
sub _number {
    my ($text) = @_;
    no warnings qw(portable overflow);
    my ($digits) = $text =~ /\A(-?\d+|0x[[:xdigit:]]+)[ul]*\z/ai or return;
    return $digits =~ /\A0/ ? oct $digits : 0 + $digits;
}

# As in perf, a script may have such a function of its own.
sub _definer {
    my ($name) = @_;
    return main->can("define_$name") // Perf::Trace::Core->can("define_$name");
}

sub _define_table {
    my ($event, $table)     = @_;
    my ($field, $separator) = @$table{qw(field separator)};
    my $kind = defined $separator ? 'flag' : 'symbolic';
    _definer("${kind}_field")->($event, $field, $separator // ());
    my @words = @{ $table->{words} };
    while (my ($text, $word) = splice @words, 0, 2) {
        _definer("${kind}_value")->($event, $field, $_, $word) for _number($text);
    }
    return;
}

# What the samples of an event need. The handler is a glob, as a script can define it at any time.
sub _plan {
    my ($event) = @_;
    my $name = $event->{name}
      // return { attr => $event->{attr}, handler => \*main::trace_unhandled };
    _define_table($name, $_) for @{ $event->{tables} };
    my @types      = map { $_->{type} } @{ $event->{fields} };
    my $stack_bits = 1 << 5 | 1 << 13;    # PERF_SAMPLE_CALLCHAIN and PERF_SAMPLE_STACK_USER
    return {
        attr      => $event->{attr},
        name      => $name,
        handler   => may_be_handler($name) ? qualify_to_ref($name) : \*main::trace_unhandled,
        template  => join('', $COMMON_TEMPLATE, @TEMPLATES{@types}),
        arrays    => [map { $CHAIN + 1 + $_ } grep { $types[$_] eq 'a' } 0 .. $#types],
        has_chain => unpack('x24 Q', $event->{attr}) & $stack_bits,
    };
}

# This loop is most of perch's cost, so it calls nothing that a usual sample can do without.
sub run {
    my ($messages) = @_;
    my $is_stopped = \$messages->{is_stopped};
    my @plans;
    while (my $batch = $messages->next_batch) {
        my @waiting = unpack '(L/a)*', $$batch;
        while (defined(my $message = shift @waiting)) {
            return if $$is_stopped;
            my $index = vec($message, 0, 32) - Perch::Messages::FIRST_SAMPLE;
            if ($index < 0) {
                $messages->take($message);
                next;
            }
            my $plan    = $plans[$index] //= _plan($messages->{events}[$index]);
            my $handler = *{ $plan->{handler} }{CODE} // *main::trace_unhandled{CODE};
            if ($handler && vec($message, 2, 32)) {    # the context, which is 0 without fields
                my @arguments = ($plan->{name}, unpack $plan->{template}, $message);
                $arguments[$CHAIN] =
                    $plan->{has_chain}
                  ? $messages->call_chain(substr $message, vec($message, 1, 32))
                  : [];
                splice @arguments, $_, 2, bless [@arguments[$_, $_ + 1]], 'Perch::Array'
                  for @{ $plan->{arrays} };
                scalar $handler->(@arguments);
            }
            if (defined &main::process_event) {
                my $tail = substr $message, vec($message, 1, 32);
                my ($event, $sample, $raw) = unpack 'L/xL/aL/aL/a', $tail;
                scalar main::process_event($event, "$plan->{attr}", $sample, $raw);
            }
        }
        die "perch: a handler has `last` outside a loop (use `return`)\n" if @waiting;
    }
    return;
}

1;
