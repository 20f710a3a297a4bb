# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
reduce (inputs | split(" ") | map(tonumber)) as [$held, $wanted, $work] ({queue: [], cache: [], number: 0};
    .number += 1
    | .number as $n
    | .queue += [[range($work / 4) | {id: $n, words: ("get /item/\($n)" | ascii_upcase | split("/"))} | tojson | fromjson]]
    | .queue |= .[-($held / $work + 1 | floor):]
    | .cache += [range(.cache | length; $wanted / 8) | "v" * 1600 + tostring])
| .number
