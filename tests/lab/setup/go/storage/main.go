// A stand-in for the node's half of Hetzner's CSI driver, which registers itself with the kubelet.
// Like the real driver, it has no staging step, and formats a disk that has no file system.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"
)

const (
	driver     = "csi.hetzner.cloud"
	socket     = "/var/lib/kubelet/plugins_registry/" + driver + ".sock"
	maxVolumes = 16
)

type registrar struct {
	registration.UnimplementedRegistrationServer
}

func (registrar) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: driver, SupportedVersions: []string{"1.0.0"}}, nil
}

func (registrar) NotifyRegistrationStatus(_ context.Context, status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	if !status.PluginRegistered {
		log.Fatal(status.Error)
	}
	return &registration.RegistrationStatusResponse{}, nil
}

type node struct{ csi.UnimplementedNodeServer }

// The real driver asks the metadata service. The lab has none, so this reads what cloud-init was given.
func (node) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	var server struct {
		ID       json.Number `json:"instance-id"`
		Location string      `json:"location"`
	}
	text, err := os.ReadFile("/meta-data")
	err = errors.Join(err, json.Unmarshal(text, &server))
	place := &csi.Topology{Segments: map[string]string{driver + "/location": server.Location}}
	return &csi.NodeGetInfoResponse{NodeId: server.ID.String(), MaxVolumesPerNode: maxVolumes, AccessibleTopology: place}, err
}

func (node) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	can := func(what csi.NodeServiceCapability_RPC_Type) *csi.NodeServiceCapability {
		return &csi.NodeServiceCapability{Type: &csi.NodeServiceCapability_Rpc{Rpc: &csi.NodeServiceCapability_RPC{Type: what}}}
	}
	return &csi.NodeGetCapabilitiesResponse{Capabilities: []*csi.NodeServiceCapability{
		can(csi.NodeServiceCapability_RPC_EXPAND_VOLUME), can(csi.NodeServiceCapability_RPC_GET_VOLUME_STATS),
	}}, nil
}

func (node) NodePublishVolume(_ context.Context, request *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	done, device, target := &csi.NodePublishVolumeResponse{}, request.PublishContext["devicePath"], request.TargetPath
	if request.VolumeCapability.GetMount().GetFsType() != "ext4" || request.Secrets["encryption-passphrase"] != "" {
		return nil, errors.New("the lab has only plain volumes with ext4")
	}
	if _, err := os.Stat(device); err != nil {
		return nil, fmt.Errorf("device %q not ready: %w", device, err)
	}
	if deviceAt(target) != "" {
		return done, nil
	}
	if err := prepare(device); err != nil {
		return nil, err
	}
	var flags uintptr
	if request.Readonly {
		flags = syscall.MS_RDONLY
	}
	return done, errors.Join(os.MkdirAll(target, 0o750), syscall.Mount(device, target, "ext4", flags, ""))
}

func (node) NodeUnpublishVolume(_ context.Context, request *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	if deviceAt(request.TargetPath) != "" {
		if err := syscall.Unmount(request.TargetPath, 0); err != nil {
			return nil, err
		}
	}
	if err := os.Remove(request.TargetPath); err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	return &csi.NodeUnpublishVolumeResponse{}, nil
}

func (node) NodeExpandVolume(_ context.Context, request *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	return &csi.NodeExpandVolumeResponse{}, run("resize2fs", deviceAt(request.VolumePath))
}

func (node) NodeGetVolumeStats(_ context.Context, request *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(request.VolumePath, &disk)
	bytes := func(blocks uint64) int64 { return int64(blocks) * disk.Bsize }
	return &csi.NodeGetVolumeStatsResponse{Usage: []*csi.VolumeUsage{
		{Unit: csi.VolumeUsage_BYTES, Total: bytes(disk.Blocks), Available: bytes(disk.Bavail), Used: bytes(disk.Blocks - disk.Bfree)},
		{Unit: csi.VolumeUsage_INODES, Total: int64(disk.Files), Available: int64(disk.Ffree), Used: int64(disk.Files - disk.Ffree)},
	}}, err
}

// Not every host lets a container grow a mounted file system, so one that is too small also grows before it is mounted.
func prepare(device string) error {
	if run("blkid", "-p", device) != nil {
		return run("mke2fs", "-t", "ext4", "-F", "-m0", device)
	}
	run("e2fsck", "-f", "-p", device) // It also fails for what it has repaired.
	return run("resize2fs", device)
}

// Returns the device that is mounted at the path, or an empty text.
func deviceAt(path string) string {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); fields[1] == path {
			return fields[0]
		}
	}
	return ""
}

func run(program string, arguments ...string) error {
	if output, err := exec.Command(program, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

func main() {
	os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	registration.RegisterRegistrationServer(server, registrar{})
	csi.RegisterNodeServer(server, node{})
	log.Fatal(server.Serve(listener))
}
