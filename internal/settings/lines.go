package settings

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// lineOf finds a dotted key, such as "function.2.size", in a valid document.
// A key inside an inline table gets the line of the key that holds it.
func lineOf(document []byte, key string) int {
	var parser unstable.Parser
	parser.Reset(document)
	line, table, entries := 1, "", map[string]int{}
	for parser.NextExpression() {
		expression := parser.Expression()
		var path string
		var start unstable.Range
		for parts := expression.Key(); parts.Next(); {
			path += string(parts.Node().Data) + "."
			start = parts.Node().Raw
		}
		switch expression.Kind {
		case unstable.ArrayTable:
			table = fmt.Sprintf("%s%d.", path, entries[path])
			entries[path]++
			path = table
		case unstable.Table:
			table = path
		default:
			path = table + path
		}
		if strings.HasPrefix(path, key+".") {
			return parser.Shape(start).Start.Line
		}
		if strings.HasPrefix(key, path) {
			line = parser.Shape(start).Start.Line
		}
	}
	return line
}
