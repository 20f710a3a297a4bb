int counts[4];
int parse(int c, int mark) { return counts[c == mark ? c % 4 + 4 : 0]++; }
