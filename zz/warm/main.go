package main
import ("os";"fmt";"context";"runtime";"runtime/pprof";"syscall";"time";"strconv";"bunraku/internal/cli";"bunraku/internal/compile";"bunraku/internal/settings";"bunraku/internal/diag";"bunraku/internal/facts")
func cpu() time.Duration { var r syscall.Rusage; syscall.Getrusage(0,&r); return time.Duration(r.Utime.Nano()+r.Stime.Nano()) }
var report func(int)
func main(){ cli.TuneHeap(); a:=os.Args[2:]; flags:=map[string]string{"manifest":a[0]}
 if os.Getenv("MEM")!="" {runtime.MemProfileRate=4096}
 for i:=1;i<len(a);i+=2 { flags[a[i][2:]]=a[i+1] }
 file:=flags["facts"]; delete(flags,"facts")
 s,err:=settings.Load(settings.Options{Section:settings.User,Flags:flags}); if err!=nil {panic(err)}
 log:=diag.LoggerFunc(func(diag.Entry){})
 site,err:=compile.NewSite(s,log); if err!=nil {panic(err)}
 pool:=compile.NewPool(site); given,_:=compile.ReadFacts(file)
 n,_:=strconv.Atoi(os.Getenv("N")); if n==0 {n=40}
 best:=time.Hour; var m0,m1 runtime.MemStats
 for i:=0;i<=n;i++ { if i==1 { runtime.ReadMemStats(&m0); if report!=nil {report(0)} }
  t:=cpu(); c,_,err:=pool.Compile(context.Background(),compile.Node{Name:flags["certname"],Facts:facts.FromHash(given)},log); if err!=nil {panic(err)}
  c.Encode(); best=min(best,cpu()-t) }
 runtime.ReadMemStats(&m1)
 fmt.Println(best, (m1.TotalAlloc-m0.TotalAlloc)/uint64(n)>>10,"KB", (m1.Mallocs-m0.Mallocs)/uint64(n),"allocs"); if report!=nil {report(n)}
 if p:=os.Getenv("MEM"); p!="" { runtime.GC(); f,_:=os.Create(p); pprof.Lookup("allocs").WriteTo(f,0); f.Close() }
}
