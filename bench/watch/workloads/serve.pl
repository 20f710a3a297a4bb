# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
my (@queue, %cache, @pool, $number);
while (<STDIN>) {
    my ($held, $wanted, $work) = split;
    for (1 .. $work) {
        my @words = map { uc } ("get /item/" . ++$number . " " . "x" x ($_ % 90)) =~ /(\S+)/g;
        push @queue, {id => $number, text => join(",", sort @words), buffer => pop(@pool) // [(0) x 16]};
    }
    push @pool, shift(@queue)->{buffer} while @queue > $held;
    $cache{keys %cache} = "v" x 200 while keys %cache < $wanted;
    if (%cache) { my $key = int rand keys %cache; delete $cache{$key}; $cache{$key} = sprintf "%200d", $number }
    eval "sub { $number + 1 }->()";
}
