// Colours for C and C++.

const keywords = new Set(`alignas alignof asm auto break case catch class co_await co_return co_yield const const_cast constexpr continue
  decltype default delete do dynamic_cast else enum explicit extern false final for friend goto if inline mutable namespace new noexcept
  NULL nullptr operator override private protected public register reinterpret_cast restrict return sizeof static static_assert static_cast
  struct switch template this throw true try typedef typename union using virtual volatile while`.split(/\s+/));

const typeName = /^(bool|char|double|float|int|long|short|signed|unsigned|void|FILE|\w+_t)$/;

const lexeme = new RegExp([
  /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
  /(?<string>R"(?<mark>\w{0,16})\([^]*?(?:\)\k<mark>"|$)|"(?:\\[^]|[^"\\\n])*"?|'(?:\\.|[^'\\\n]){1,10}')/,
  /(?<directive>#[ \t]*(?:include[ \t]*<[^>\n]{0,200}>|[a-z]+))/,
  /(?<number>\d[\w.']*)/,
  /(?<word>[A-Za-z_]\w*)/,
].map(part => part.source).join('|'), 'g');

function lexemeKind({groups, index, input}) {
  const {word} = groups;
  if (!word) return ['comment', 'string', 'directive', 'number'].find(kind => groups[kind]);
  if (keywords.has(word)) return 'keyword';
  if (typeName.test(word)) return 'type';
  return input[index + word.length] === '(' ? 'call' : '';
}

// highlight gives each line as [kind, text] pairs, which together are all of it.
function highlight(source) {
  const text = source.replace(/\r\n/g, '\n').replace(/\n$/, ''), lines = [[]];
  const add = (kind, part) => part.split('\n').forEach((piece, i) => {
    if (i) lines.push([]);
    if (piece) lines.at(-1).push([kind, piece]);
  });
  let done = 0;
  for (const match of text.matchAll(lexeme)) {
    const kind = lexemeKind(match);
    if (!kind) continue;
    add('', text.slice(done, match.index));
    add(kind, match[0]);
    done = match.index + match[0].length;
  }
  add('', text.slice(done));
  return lines;
}
