<?php
// Each line gives how many requests to hold, how many entries to cache, and how much work to do.
[$queue, $cache, $pool, $number] = [new SplQueue(), [], [], 0];
while ($line = fgets(STDIN)) {
    [$held, $wanted, $work] = array_map('intval', explode(' ', $line));
    for ($i = 0; $i < $work; $i++) {
        preg_match_all('/\S+/', 'get /item/' . ++$number . ' ' . str_repeat('x', $i % 90), $words);
        $queue[] = (object) ['body' => json_decode(json_encode($words)), 'text' => serialize($words), 'buffer' => array_pop($pool) ?? range(0, 15)];
    }
    while (count($queue) > $held) $pool[] = $queue->dequeue()->buffer;
    while (count($cache) < $wanted) $cache[] = str_repeat('v', 200);
    if ($cache) $cache[array_rand($cache)] = sprintf('%200d', $number);
}
