# Binaries and the GitHub release. The release workflow builds the image from
# the Dockerfile, and publishes the chart.
version: 2
project_name: zonekeel

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/zonekeel/zonekeel/internal/cli.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md]

checksum:
  name_template: checksums.txt

release:
  prerelease: auto
  extra_files:
    - glob: deploy/zonekeel.yaml
    - glob: deploy/*.json
    - glob: deploy/crds/*.yaml
