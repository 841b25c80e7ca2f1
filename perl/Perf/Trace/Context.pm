# What a handler can ask of its $context, which is a number with a byte for each answer.
package Perf::Trace::Context;

use strict;
use warnings;
use Exporter 'import';

our $VERSION     = '0.01';
our @EXPORT      = qw(common_flags common_pc common_lock_depth);
our %EXPORT_TAGS = (all => \@EXPORT);

sub common_flags {
    my ($context) = @_;
    return $context & 0xff;
}

sub common_pc {
    my ($context) = @_;
    return $context >> 8 & 0xff;
}

# It is 0 in a recording of any kernel after 2.6.
sub common_lock_depth {
    my ($context) = @_;
    return unpack 'c', chr($context >> 16 & 0xff);
}

1;
