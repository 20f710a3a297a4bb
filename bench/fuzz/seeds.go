package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/color/palette"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
)

// binarySeeds makes the raw seeds that are not text, by their paths.
func binarySeeds() (map[string][]byte, error) {
	bounds := image.Rect(0, 0, 8, 8)
	colour, grey := image.NewRGBA(bounds), image.NewGray(bounds)
	for i := range colour.Pix {
		colour.Pix[i], grey.Pix[i/4] = byte(i*7)|byte(i%4/3*255), byte(i)
	}
	seeds := map[string][]byte{
		"pcap/udp": capture(17, []byte{0, 53, 0, 53, 0, 20, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0}),
		"pcap/tcp": capture(6, []byte{4, 0, 0, 80, 0, 0, 0, 1, 0, 0, 0, 0, 0x50, 2, 16, 0, 0, 0, 0, 0}),
	}
	var err error
	for name, picture := range map[string]image.Image{"colour": colour, "grey": grey, "palette": image.NewPaletted(bounds, palette.WebSafe[:4])} {
		var asJPEG, asPNG bytes.Buffer
		err = errors.Join(err, jpeg.Encode(&asJPEG, picture, nil), png.Encode(&asPNG, picture))
		seeds["jpeg/"+name], seeds["png/"+name] = asJPEG.Bytes(), asPNG.Bytes()
	}
	return seeds, err
}

// capture is a pcap file of one IPv4 packet on Ethernet.
func capture(protocol byte, payload []byte) (file []byte) {
	ethernet := []byte{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2, 8, 0}
	ip := []byte{0x45, 0, 0, byte(20 + len(payload)), 0, 1, 0, 0, 64, protocol, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2}
	frame := slices.Concat(ethernet, ip, payload)
	const magic, version, longest, isEthernet = 0xa1b2c3d4, 4<<16 | 2, 65535, 1
	for _, word := range []uint32{magic, version, 0, 0, longest, isEthernet, 1, 0, uint32(len(frame)), uint32(len(frame))} {
		file = binary.LittleEndian.AppendUint32(file, word)
	}
	return append(file, frame...)
}

// writeRawSeeds fills the folder of raw seeds, which has a folder for each format.
func (l lab) writeRawSeeds(ctx context.Context) error {
	seeds, err := binarySeeds()
	for name, content := range seeds {
		path := l.path("files", "seeds", name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
	}
	return errors.Join(err, l.script(ctx, l.path("files"), `mkdir -p seeds/elf
		$CLANG -O1 -c c/object.c -o seeds/elf/object
		$CLANG -O1 -shared -fPIC -nostdlib -s -Wl,-z,noseparate-code,-z,norelro c/object.c -o seeds/elf/library`))
}

// writeSeeds gives a target its raw seeds, those that cmin keeps, and those after tmin.
func (l lab) writeSeeds(ctx context.Context, t target) error {
	dir := l.path("seeds", t.name)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(filepath.Join(dir, "raw"), os.DirFS(l.path("files", "seeds", t.seeds)))); err != nil {
		return err
	}
	const script = `"$MEMWARD" fuzz cmin -s raw -o cmin -- "$@"; mkdir tmin
		for seed in cmin/*; do "$MEMWARD" fuzz tmin "$seed" -o "tmin/${seed#*/}" -- "$@"; done`
	_, err := l.shell(dir).Must(ctx, slices.Concat([]string{"sh", "-ec", script, "sh"}, l.command("memward", t))...)
	return err
}
