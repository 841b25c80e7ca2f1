# Reads what perch sends: see src/commands/script/languages/perl_messages.h.
package Perch::Messages;

use strict;
use warnings;
use constant { READY => 0, EVENT => 1, FRAME => 2, FIRST_SAMPLE => 3 };
use Errno 'EINTR';

sub new {
    my ($class, $descriptor) = @_;
    ## no critic (BriefOpen)
    open my $pipe, '<&=', $descriptor or die "perch: cannot read the events: $!\n";
    binmode $pipe;
    return bless { pipe => $pipe, events => [], frames => {}, is_stopped => 0 }, $class;
}

# A script's alarm interrupts the wait, and its handler runs at once.
sub _read {
    my ($self, $size) = @_;
    my $bytes = '';
    while (length $bytes < $size) {
        return if $self->{is_stopped};
        my $count = sysread $self->{pipe}, $bytes, $size - length $bytes, length $bytes;
        return if defined $count ? !$count : $! != EINTR;
    }
    return \$bytes;
}

# A reference to the next batch's bytes, or nothing at the end.
sub next_batch {
    my ($self) = @_;
    my $size = $self->_read(4) or return;
    return $self->_read(unpack 'L', $$size);
}

# Reads the first batch, which describes the events.
sub wait_until_ready {
    my ($self) = @_;
    my $batch = $self->next_batch or return;
    $self->take($_) for unpack '(L/a)*', $$batch;
    return;
}

# Keeps what a message other than a sample says.
sub take {
    my ($self, $message) = @_;
    my $kind = vec $message, 0, 32;
    if ($kind == EVENT) {
        my ($index, $attr, $tracepoint) = unpack 'x4 L L/a L/a', $message;
        $self->{events}[$index] =
          { attr => $attr, length $tracepoint ? _tracepoint($tracepoint) : () };
    }
    elsif ($kind == FRAME) {
        my ($key, $dso, $start, $end, $binding, @names) = unpack 'x4 Q L/a Q Q l (L/a)*', $message;
        my @symbol = (start => $start, end => $end, binding => $binding < 0 ? undef : $binding);
        $self->{frames}{$key} =
          [map { [length $dso ? [dso => $dso] : [], length $_ ? [@symbol, name => $_] : undef] }
              @names];
    }
    return;
}

sub _tracepoint {
    my ($description) = @_;
    my ($name, $count, @items) = unpack 'L/a L X4 L/(L/a a) L/(L/a C L/a L/a)', $description;
    my (@fields, @tables);
    while (@fields < $count) {
        my ($field, $type) = splice @items, 0, 2;
        push @fields, { name => $field, type => $type };
    }
    while (my ($field, $are_flags, $separator, $words) = splice @items, 0, 4) {
        push @tables,
          {
            field     => $field,
            separator => $are_flags ? $separator : undef,
            words     => [unpack '(L/a)*', $words],
          };
    }
    return (name => $name =~ s/:/::/r, fields => \@fields, tables => \@tables);
}

# From a sample's message, cut at its chain. Scripts change the entries, so each sample gets its own.
sub call_chain {
    my ($self, $tail) = @_;
    my @words = unpack 'Q*', unpack 'L/a', $tail;
    my @chain;
    while (my ($ip, $key) = splice @words, 0, 2) {
        push @chain, { ip => $ip, @{ $_->[0] }, $_->[1] ? (sym => { @{ $_->[1] } }) : () }
          for @{ $self->{frames}{$key} };
    }
    return \@chain;
}

1;
