package launch

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// processTree is a root in which this process's parent, pid 100, has the first
// set of variables, that one's parent the second, and so on.
func processTree(family ...string) fstest.MapFS {
	root, child := fstest.MapFS{}, "self"
	for i, variables := range family {
		pid := fmt.Sprint(100 - i)
		root["proc/"+child+"/status"] = &fstest.MapFile{Data: []byte("Name:\tx\nPPid:\t" + pid + "\nUid:\t0\n")}
		root["proc/"+pid+"/environ"] = &fstest.MapFile{Data: []byte(strings.Join(strings.Fields(variables), "\x00"))}
		child = pid
	}
	return root
}

func detect(t *testing.T, variables string, root fstest.MapFS) Job {
	t.Helper()
	job, err := Detect(strings.Fields(variables), root)
	if err != nil || job == nil {
		t.Fatalf("%s gives %+v, %v", variables, job, err)
	}
	return *job
}

const (
	plain    = " RANK=0 WORLD_SIZE=2 "
	torchrun = " RANK=5 WORLD_SIZE=8 LOCAL_WORLD_SIZE=4 TORCHELASTIC_RUN_ID=id MASTER_ADDR=head MASTER_PORT=29500 "
	openMPI  = " OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=4 PMIX_NAMESPACE=77 "
	mpich    = " PMI_RANK=2 PMI_SIZE=6 MPI_LOCALNRANKS=3 "
	salloc   = " SLURM_JOB_ID=9 SLURM_NTASKS=16 SLURM_JOB_NODELIST=gpu[01-09] "
	sbatch   = salloc + " SLURM_PROCID=0 "
	srun     = salloc + " SLURM_PROCID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NUM_NODES=2 SLURM_STEP_NODELIST=gpu[07-08] "
	pod      = " JOB_COMPLETION_INDEX=1 "
)

func TestEachLauncher(t *testing.T) {
	slurm := Job{Launcher: Slurm, Rank: 1, WorldSize: 2, ID: "9/0", FirstHost: "gpu07"}
	for variables, want := range map[string]Job{
		torchrun: {Launcher: "torchrun", Rank: 5, WorldSize: 8, ID: "id/29500/", FirstHost: "head"},
		openMPI:  {Launcher: "Open MPI", Rank: 3, WorldSize: 4, ID: "77/", OneHost: true},
		mpich:    {Launcher: "MPICH", Rank: 2, WorldSize: 6},
		pod:      {Launcher: "Kubernetes", Rank: 1},
		srun:     slurm,

		srun + "PMI_RANK=1 PMI_SIZE=2 PMI_JOBID=9.0":   slurm,
		srun + "MASTER_ADDR=stale":                     slurm,
		srun + "SLURM_STEP_NUM_NODES=1":                {Launcher: Slurm, Rank: 1, WorldSize: 2, ID: "9/0", FirstHost: "gpu07", OneHost: true},
		srun + "SLURM_STEP_NUM_TASKS=":                 {Launcher: Slurm, Rank: 1, WorldSize: 16, ID: "9/0", FirstHost: "gpu07"},
		mpich + salloc:                                 {Launcher: "MPICH", Rank: 2, WorldSize: 6, ID: "9"},
		mpich + "MPI_LOCALNRANKS=6":                    {Launcher: "MPICH", Rank: 2, WorldSize: 6, ID: "/100", OneHost: true},
		plain + "MASTER_ADDR=[fd00::1] MASTER_PORT=80": {Launcher: "RANK and WORLD_SIZE", WorldSize: 2, ID: "80", FirstHost: "fd00::1"},
		"RANK=0 WORLD_SIZE=1":                          {Launcher: "RANK and WORLD_SIZE", WorldSize: 1, OneHost: true},
	} {
		if got := detect(t, variables, processTree("")); got != want {
			t.Errorf("%s gives %+v, want %+v", variables, got, want)
		}
	}
}

func TestInnermostLauncherWins(t *testing.T) {
	for _, c := range []struct {
		name, want string
		// layers are what each process adds, from the outermost to ctperf.
		layers []string
	}{
		{"mpirun in a batch script", "Open MPI", []string{sbatch, "", openMPI}},
		{"mpirun whose daemons srun started", "Open MPI", []string{srun, openMPI}},
		{"MPICH whose daemons srun started", "MPICH", []string{srun + "PMI_JOBID=9.0", mpich}},
		{"torchrun under srun", "torchrun", []string{srun, torchrun}},
		{"torchrun under mpirun", "torchrun", []string{openMPI, torchrun}},
		{"torchrun that repeats a stale RANK", "torchrun", []string{plain, openMPI, "TORCHELASTIC_RUN_ID=id"}},
		{"torchrun in a pod", "torchrun", []string{pod, torchrun}},
		{"mpirun under torchrun", "Open MPI", []string{torchrun, openMPI}},
		{"MPICH under Open MPI", "MPICH", []string{openMPI, mpich}},
		{"mpirun in a pod with a stale RANK", "Open MPI", []string{pod + plain, "", openMPI}},
		{"the same through a script", "Open MPI", []string{pod + plain, openMPI, "", ""}},
		{"srun that hands on a stale RANK", Slurm, []string{plain + srun}},
		{"RANK set within a task", "RANK and WORLD_SIZE", []string{srun, plain}},
		{"RANK given to a step of one task", "RANK and WORLD_SIZE", []string{plain + srun + "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1"}},
	} {
		family := []string{""}
		for _, layer := range c.layers {
			family = append([]string{family[0] + " " + layer}, family...)
		}
		if got := detect(t, family[0], processTree(family[1:]...)); got.Launcher != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, got, c.want)
		}
	}
}

func TestWithoutAProcessTreeTheUsualNestingHolds(t *testing.T) {
	for variables, want := range map[string]string{srun + openMPI + torchrun: "torchrun", srun + plain + openMPI: "Open MPI", pod + srun + mpich: "MPICH"} {
		if got := detect(t, variables, fstest.MapFS{}); got.Launcher != want {
			t.Errorf("%s gives %+v, want %s", variables, got, want)
		}
	}
}

func TestWhatIsNoLauncher(t *testing.T) {
	for _, variables := range []string{
		"", "RANK=", "WORLD_SIZE=4 MASTER_ADDR=head", salloc, sbatch,
		// salloc's shell, where it is a step, as two versions number it.
		sbatch + "SLURM_STEP_ID=4294967290", sbatch + "SLURM_STEPID=-6",
	} {
		if job, err := Detect(strings.Fields(variables), processTree("")); job != nil || err != nil {
			t.Errorf("%s gives %+v, %v", variables, job, err)
		}
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	for variables, phrase := range map[string]string{
		"RANK=one WORLD_SIZE=2":                       `RANK="one"`,
		"RANK=-1 WORLD_SIZE=2":                        `RANK="-1"`,
		"RANK=0 WORLD_SIZE=0":                         `WORLD_SIZE="0"`,
		"RANK=2 WORLD_SIZE=2":                         "RANK=2 is not below WORLD_SIZE=2",
		"PMI_RANK=0 PMI_SIZE=99999999999999999999":    "PMI_SIZE=",
		"JOB_COMPLETION_INDEX=1.5":                    "JOB_COMPLETION_INDEX=",
		srun + "SLURM_STEP_NUM_TASKS= SLURM_NTASKS=1": `SLURM_NTASKS="1"`,
	} {
		if _, err := Detect(strings.Fields(variables), processTree("")); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s gives %v, want %s", variables, err, phrase)
		}
	}
}

func TestFirstHostOfAList(t *testing.T) {
	for list, want := range map[string]string{
		"": "", "a": "a", "a,b": "a", "gpu[07-09,12],cpu1": "gpu07", "cpu1,gpu[1-2]": "cpu1",
		"n[3,5]": "n3", "rack[1-2]-n[08-10].lab": "rack1-n08.lab",
	} {
		if got := firstHost(list); got != want {
			t.Errorf("%q begins with %q, want %q", list, got, want)
		}
	}
}

func TestKubernetesFindsPodZero(t *testing.T) {
	for _, c := range []struct{ hostname, hosts, want string }{
		{"perf-1", "10.0.0.7\tperf-1.ranks.lab.svc.cluster.local\tperf-1", "perf-0.ranks.lab.svc.cluster.local"},
		{"a-1-1.ranks.lab.svc.k8s", "10.0.0.7 a-1-1.ranks.lab.svc.k8s a-1-1", "a-1-0.ranks.lab.svc.k8s"},
		{"perf-1", "10.0.0.7 perf-1", ""},
		{"node-1", "10.0.0.7 node-1.example.com node-1", ""},
	} {
		root := processTree("")
		root["proc/sys/kernel/hostname"] = &fstest.MapFile{Data: []byte(c.hostname + "\n")}
		root["etc/hosts"] = &fstest.MapFile{Data: []byte("127.0.0.1 localhost\n" + c.hosts + "\n")}
		if got := detect(t, pod, root); got.FirstHost != c.want || (got.ID == "") != (c.want == "") {
			t.Errorf("%s gives %+v, want %q", c.hostname, got, c.want)
		}
	}
}
