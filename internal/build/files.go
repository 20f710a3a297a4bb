package build

import (
	"errors"
	"os"
)

// listFiles makes a unit of each file that the user named.
func listFiles(request Request) (*Record, error) {
	forced := parseArguments(request.Flags).language
	record := &Record{}
	for _, name := range request.Files {
		source := absolute(request.Dir, name)
		info, err := os.Stat(source)
		if err != nil {
			return nil, &Error{Problem: "cannot read " + name + ": " + errors.Unwrap(err).Error()}
		}
		if info.IsDir() {
			return nil, &Error{name + " is a directory", "Name its source files, or run: memward scan --build 'make'"}
		}
		language := languageOf(source)
		if forced != "" && language != IR {
			language = forced
		}
		if language == "" {
			return nil, &Error{name + " is not a C, C++, .bc or .ll file", unknownFileHint(source)}
		}
		record.Units = append(record.Units, Unit{Source: source, Dir: request.Dir, Language: language})
	}
	return record, nil
}

func unknownFileHint(path string) string {
	if stem(path)+".json" == databaseName {
		return "Read a compile database with: memward scan -p " + databaseName
	}
	return "Headers are analysed with the files that include them. To read it as C, end the command with: -- -x c"
}
