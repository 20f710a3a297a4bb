# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
declare -A queue cache
first=0 last=0 cached=0
describe() { local words=($1); text="${words[*]^^} ${1//e/ee}"; }
while read -r held wanted work; do
    for ((i = 0; i < work / 4; i++)); do
        describe "get /item/$((++last)) $RANDOM"
        queue[$last]=$text
    done
    while ((last - first > held / 4)); do unset "queue[$((++first))]"; done
    while ((cached < wanted / 4)); do printf -v "cache[key$((++cached))]" '%800d' "$last"; done
done
