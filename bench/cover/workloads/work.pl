# Text, regular expressions, hashes, sorting, objects and exceptions.
use strict;
use warnings;

my $state = 1;
sub random { $state = ($state * 1103515245 + 12345) % 2147483648; return ($state >> 8) % $_[0] }
sub word { join '', map { chr(97 + random(9)) } 0 .. 1 + random(4) }

package Account;
sub new { my ($class, %fields) = @_; return bless { balance => 0, %fields }, $class }
sub pay {
    my ($self, $amount) = @_;
    die { short => $amount - $self->{balance} } if $amount > $self->{balance};
    $self->{balance} -= $amount;
}

package main;
my (%count, %accounts, $refused, $sum);
for my $round (1 .. 12) {
    my @log = map { sprintf '%03d.%d %s /%s/%s?id=%d "%s"', random(256), random(256), random(4) ? 'GET' : 'POST', word(), word(), random(9999), word() } 1 .. 8000;
    for (@log) {
        my ($host, $verb, $path, $id) = /^([\d.]+) (GET|POST) (\S+)\?id=(\d+)/ or next;
        $count{$_}++ for grep { length } split m{/}, $path;
        (my $short = uc $path) =~ s/([AEI])\1+/\L$1/g;
        $sum += unpack '%16C*', pack 'A8 n', $short, $id;
        my $account = $accounts{substr $host, 0, 3} //= Account->new(balance => 1000);
        $verb eq 'GET' ? $account->{balance} += $id : eval { $account->pay(3 * $id); 1 } || $refused++;
    }
    my @top = (sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count)[0 .. 4];
    print "$round @top $sum $refused\n";
}
exit $refused % 7;
