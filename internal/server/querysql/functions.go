package querysql

import (
	"errors"
	"strings"
	"time"
	"unsafe"

	"github.com/ncruces/go-sqlite3"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
)

// pathSeparator ends each key of a path. No stored key has it.
const pathSeparator = "\x00"

// Extend gives a connection to SQLite the functions that statements call.
func Extend(conn *sqlite3.Conn) error {
	var err error
	add := func(name string, count int, function sqlite3.ScalarFunction) {
		err = errors.Join(err, conn.CreateFunction(name, count, sqlite3.DETERMINISTIC, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			// As in PostgreSQL, a function of NULL is NULL.
			if args[0].Type() != sqlite3.NULL {
				function(ctx, args...)
			}
		}))
	}
	add("jsonb_dig", 2, digFunction)
	add("jsonb_leaves", 2, leavesFunction)
	add("pattern_matches", 2, matchFunction)
	add("jsonb_key", 1, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		ctx.ResultBlob(rawjson.AppendKey(nil, view(args[0])))
	})
	add("jsonb_typeof", 1, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		ctx.ResultText(rawjson.Kind(view(args[0])))
	})
	add("jsonb_contains", 2, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		part := args[1].Text()
		ctx.ResultBool(rawjson.Contains(view(args[0]), part))
	})
	add("jsonb_text", 1, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if view(args[0]) != "null" {
			ctx.ResultText(rawjson.Text(args[0].Text()))
		}
	})
	add("to_char", 2, func(ctx sqlite3.Context, args ...sqlite3.Value) {
		ctx.ResultText(toChar(time.UnixMicro(args[0].Int64()).UTC(), args[1].Text()))
	})
	return err
}

// view returns an argument without copying it. It is valid only until SQLite is next called.
func view(arg sqlite3.Value) string {
	raw := arg.RawText()
	return unsafe.String(unsafe.SliceData(raw), len(raw))
}

func digFunction(ctx sqlite3.Context, args ...sqlite3.Value) {
	keys := strings.Split(string(args[1].RawBlob()), pathSeparator)
	found := strings.Clone(rawjson.Dig(view(args[0]), keys[:len(keys)-1]...))
	if found != "" {
		ctx.ResultText(found)
	}
}

// leavesFunction returns an object of each leaf's path and its JSON, for json_each.
func leavesFunction(ctx sqlite3.Context, args ...sqlite3.Value) {
	out := []byte{'{'}
	prefix := rawjson.AppendString([]byte{'['}, args[0].Text())
	rawjson.Leaves(prefix, view(args[1]), func(path, leaf string) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = rawjson.AppendString(append(rawjson.AppendString(out, path), ':'), leaf)
	})
	ctx.ResultRawText(append(out, '}'))
}

func matchFunction(ctx sqlite3.Context, args ...sqlite3.Value) {
	var err error
	pattern, compiled := ctx.GetAuxData(1).(query.Pattern)
	if !compiled {
		if pattern, err = query.CompilePattern(args[1].Text()); err != nil {
			ctx.ResultError(err)
			return
		}
		ctx.SetAuxData(1, pattern)
	}
	matched, err := pattern(view(args[0]))
	if err != nil {
		ctx.ResultError(err)
		return
	}
	ctx.ResultBool(matched)
}
