// Package deploy holds the Helm chart, the plain manifests, the IAM policies
// and the dashboard, with the tests that keep them working and in step.
package deploy
