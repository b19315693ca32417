package main
import ("os";"runtime";"runtime/pprof";"bunraku/internal/cli/bunraku")
func init(){ runtime.MemProfileRate=2048 }
func main(){ bunraku.Main(append([]string{"bunraku"}, os.Args[2:]...)); runtime.GC(); f,_:=os.Create(os.Args[1]); pprof.Lookup("allocs").WriteTo(f,0); f.Close() }
