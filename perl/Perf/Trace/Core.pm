# The names of flags and values, as tracepoints' print formats give them.
package Perf::Trace::Core;

use strict;
use warnings;
use Exporter 'import';

our $VERSION = '0.01';
our @EXPORT  = qw(
  flag_str define_flag_field define_flag_value dump_flag_fields trace_flag_str
  symbol_str define_symbolic_field define_symbolic_value dump_symbolic_fields
);
our %EXPORT_TAGS = (all => \@EXPORT);

# By event and field. A table has `words` by value, and for flags a `separator`.
my (%flags, %symbols);

sub define_flag_field {
    my ($event, $field, $separator) = @_;
    $flags{$event}{$field}{separator} = $separator;
    return;
}

sub define_flag_value {
    my ($event, $field, $value, $word) = @_;
    $flags{$event}{$field}{words}{$value} = $word;
    delete $flags{$event}{$field}{masks};
    return;
}

sub define_symbolic_field {
    my ($event, $field) = @_;
    $symbols{$event}{$field} //= {};
    return;
}

sub define_symbolic_value {
    my ($event, $field, $value, $word) = @_;
    $symbols{$event}{$field}{words}{$value} = $word;
    return;
}

sub _values_of {
    my ($table) = @_;
    return [sort { $a <=> $b } map { 0 + $_ } keys %{ $table->{words} }];
}

# The lowest masks take their bits first. Undefined if no flag is set.
sub _flags_in {
    my ($table, $bits) = @_;
    return $table->{words}{0} // '' if !$bits;
    my @found;
    for my $mask (@{ $table->{masks} //= _values_of($table) }) {
        next if !$mask || $mask & ~(0 + $bits);
        push @found, $table->{words}{$mask};
        $bits ^= $mask;
    }
    return @found ? join($table->{separator} ? " $table->{separator} " : '', @found) : undef;
}

sub flag_str {
    my ($event, $field, $bits) = @_;
    my $table = $flags{$event}{$field};
    return $table ? _flags_in($table, $bits) : undef;
}

sub symbol_str {
    my ($event, $field, $value) = @_;
    my $table = $symbols{$event}{$field};
    return $table ? $table->{words}{ 0 + $value } : undef;
}

my @COMMON_FLAGS = qw(IRQS_OFF IRQS_NOSUPPORT NEED_RESCHED HARDIRQ SOFTIRQ);
my %common_flags = (
    separator => '|',
    words     => { 0 => 'NONE', map { (1 << $_ => $COMMON_FLAGS[$_]) } 0 .. $#COMMON_FLAGS },
);

sub trace_flag_str {
    my ($bits) = @_;
    return _flags_in(\%common_flags, $bits);
}

sub _dump {
    my ($tables) = @_;
    for my $event (sort keys %$tables) {
        print "event $event:\n";
        for my $field (sort keys %{ $tables->{$event} }) {
            my $table = $tables->{$event}{$field};
            print "    field: $field:\n";
            print "        delim: $table->{separator}\n" if defined $table->{separator};
            print "        value $_: $table->{words}{$_}\n" for @{ _values_of($table) };
        }
    }
    return;
}

sub dump_flag_fields     { return _dump(\%flags) }
sub dump_symbolic_fields { return _dump(\%symbols) }

1;
