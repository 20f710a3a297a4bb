package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/report/training"
	"github.com/memward/memward/internal/watch/train"
)

func watchTrainCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train -o DIR [flags] TRACE_OR_DIR...",
		Short: "Train the leak model on labelled traces, and measure it",
		Long: "Train the leak model with LightGBM, on traces from watch record with --drop-frees or --ask-lsan.\n" +
			"A trace's program is the name of its directory. Scores are of programs that the model has not seen.",
		Example:               "  memward watch train -o trained --hold-out nginx traces\n  memward watch --leak-model trained/leaks.model -- ./server",
		DisableFlagsInUseLine: true,
	}
	options := train.Options{Progress: console.Progress}
	dir := cmd.Flags().StringP("output", "o", "", "write the model, its scores and its plots to `DIR`")
	cmd.Flags().StringSliceVar(&options.HeldOut, "hold-out", nil, "keep `PROGRAM` out of training and of the search, and score the model on it (repeatable)")
	isQuick := cmd.Flags().Bool("no-search", false, "train once, with the usual window, N and mix")
	addSettings(cmd, "lightgbm")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *dir == "" || len(paths) == 0 {
			return errors.New("train needs traces and a folder for the model\n  Name them, as in: memward watch train -o trained traces")
		}
		s, _, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		if options.LightGBM, err = train.OpenLightGBM(s.Watch.LightGBM); err != nil {
			return err
		}
		if err := os.MkdirAll(*dir, 0o777); err != nil {
			return fmt.Errorf("cannot write the model: %w", err)
		}
		options.Paths, options.Searches = paths, !*isQuick
		result, err := train.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		files := training.Plots(result)
		files["leaks.model"], files["scores.txt"] = []byte(result.Model), []byte(training.Text(result))
		for name, content := range files {
			if err := atomicfile.Write(filepath.Join(*dir, name), content); err != nil {
				return fmt.Errorf("cannot write the model: %w", err)
			}
		}
		console.print("memward: wrote " + filepath.Join(*dir, "leaks.model"))
		_, err = os.Stdout.Write(files["scores.txt"])
		return err
	}
	return cmd
}
