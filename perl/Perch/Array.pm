# A tracepoint's array of numbers. As a value it is the one number that perf gives in its place,
# which is mostly 0.
package Perch::Array;

use strict;
use warnings;
use overload '""' => sub { $_[0][0] }, fallback => 1;

sub bytes {
    my ($self) = @_;
    return $self->[1];
}

1;
