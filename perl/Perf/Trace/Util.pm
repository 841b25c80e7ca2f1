# Times, averages and the screen.
package Perf::Trace::Util;

use strict;
use warnings;
use Exporter 'import';

our $VERSION = '0.01';
our @EXPORT  = qw(avg clear_term nsecs nsecs_secs nsecs_nsecs nsecs_usecs nsecs_str print_nsecs);
our %EXPORT_TAGS = (all => \@EXPORT);

my $SECOND = 1_000_000_000;

sub avg {
    my ($sum, $count) = @_;
    return $sum / $count;
}

sub nsecs {
    my ($whole, $rest) = @_;
    return $SECOND * $whole + $rest;
}

# perf's manual promises whole seconds, but its scripts have always got the fraction too.
sub nsecs_secs {
    my ($time) = @_;
    return $time / $SECOND;
}

sub nsecs_nsecs {
    my ($time) = @_;
    return $time % $SECOND;
}

sub nsecs_usecs {
    my ($time) = @_;
    return $time / 1000;
}

sub nsecs_str {
    my ($time) = @_;
    my $rest = $time % $SECOND;
    return sprintf '%5u.%09u', ($time - $rest) / $SECOND, $rest;
}

sub print_nsecs {
    my ($time) = @_;
    return print nsecs_str($time);
}

sub clear_term {
    return print "\e[H\e[2J";
}

1;
