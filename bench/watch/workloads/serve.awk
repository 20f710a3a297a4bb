# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
{
    for (i = 0; i < $3; i++) {
        count = split(sprintf("get /item/%d %*s.", ++last, i % 90, ""), words, "/")
        queue[last] = toupper(words[count]) gensub(/e/, "ee", "g", words[2])
    }
    while (last - first > $1) delete queue[++first]
    while (cached < $2) cache["key" ++cached] = sprintf("%200d", cached)
    if (cached) cache["key" int(1 + rand() * cached)] = sprintf("%-200d", last)
}
