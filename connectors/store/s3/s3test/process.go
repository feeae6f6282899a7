package s3test

import (
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const program = "weed"

// process is SeaweedFS. It binds only loopback, and reports to nobody.
type process struct {
	cmd    *exec.Cmd
	addr   string // of its S3 service
	output strings.Builder
}

// early is a process that no test has taken yet.
var early atomic.Pointer[process]

// WarmedUp runs a package's tests. If it is to run them all, it launches the server for Start first,
// so that the others run during the 15 seconds for which a new server takes no objects.
type WarmedUp struct{ M *testing.M }

// Run stands for that of M.
func (w WarmedUp) Run() int {
	flag.Parse()
	if _, err := exec.LookPath(program); err == nil && flag.Lookup("test.run").Value.String() == "" {
		p := launch()
		defer p.stop()
		early.Store(p)
	}
	return w.M.Run()
}

func launch() *process {
	dir, err := os.MkdirTemp("", "s3test")
	must(err)
	args := []string{
		"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0",
		"-master.volumeSizeLimitMB=8192", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3.localSocket=" + filepath.Join(dir, "s3"), "-filer.localSocket=" + filepath.Join(dir, "filer"),
	}
	p := &process{}
	var reserved []net.Listener // until all are chosen, so that they differ
	for _, name := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(err)
		p.addr, reserved = l.Addr().String(), append(reserved, l)
		args = append(args, "-"+name+"="+strings.TrimPrefix(p.addr, "127.0.0.1:"))
	}
	for _, l := range reserved {
		must(l.Close())
	}
	p.cmd = exec.Command(program, args...)
	p.cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.output, &p.output
	must(p.cmd.Start())
	return p
}

// stop may be called again.
func (p *process) stop() {
	_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	_ = os.RemoveAll(p.cmd.Dir)
}
