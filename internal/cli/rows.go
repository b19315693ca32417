package cli

import (
	"bufio"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bunraku/internal/diag"
	"bunraku/internal/query"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// QueryCommand returns the command "query" of a program. Ask returns the JSON array that answers a query.
func QueryCommand(program, details string, ask func(cmd *cobra.Command, query value.Value) ([]byte, error)) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "query QUERY",
		Short: "Ask about the fleet's nodes, facts, resources and reports",
		Long:  "Answers a query in PQL, or an AST that starts with \"from\". With - it is read from standard input.\n\n" + details,
		Example: "  " + program + " query 'inventory[certname, facts.os.release.full] { facts.os.family = \"Debian\" }'\n" +
			"  " + program + " query 'resources[certname, parameters.ensure] { type = \"Package\" and title = \"openssl\" }' --format csv",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"table", "text", "json", "csv"}, format) {
				return fmt.Errorf("--format must be table, json or csv, not %q", format)
			}
			text, err := queryText(cmd, args[0])
			if err != nil {
				return err
			}
			rows, err := ask(cmd, value.String(text))
			if err != nil {
				return err
			}
			return printRows(cmd.OutOrStdout(), format, rows)
		},
	}
	cmd.Flags().StringVar(&format, "format", "table", "table, json or csv")
	return cmd
}

func queryText(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	// Whoever answers refuses far less than this.
	text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 4<<20))
	return strings.TrimPrefix(string(text), "\uFEFF"), err
}

func printRows(w io.Writer, format string, answer []byte) error {
	if format == "json" {
		return PrintJSON(w, stdjson.RawMessage(answer))
	}
	parsed, err := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}.Parse(&diag.Source{Text: string(answer)})
	rows, isList := parsed.(value.Array)
	if err != nil || !isList {
		return errors.Join(errors.New("the answer is not a list of rows"), err)
	} else if len(rows) == 0 {
		return nil
	}
	first, _ := rows[0].(*value.Hash)
	lines := []value.Array{first.Keys()}
	for _, row := range rows {
		fields, _ := row.(*value.Hash)
		cells := make(value.Array, len(lines[0]))
		for i, name := range lines[0] {
			cells[i], _ = fields.Get(name)
		}
		lines = append(lines, cells)
	}
	if format == "csv" {
		out := bufio.NewWriter(w)
		writeLines(out, lines, ",", query.CSVCell)
		return out.Flush()
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	writeLines(table, lines, "\t", tableCell)
	return table.Flush()
}

func writeLines(w io.Writer, lines []value.Array, separator string, cell func(value.Value) string) {
	for _, line := range lines {
		texts := make([]string, len(line))
		for i, v := range line {
			texts[i] = cell(v)
		}
		fmt.Fprintln(w, strings.Join(texts, separator))
	}
}

func tableCell(v value.Value) string {
	if v == value.Undef {
		return "-"
	}
	return diag.PrintableLine(strings.ReplaceAll(query.CellText(v), "\t", `\t`))
}
