import { expect, test } from "vitest";
import { diagnoseEngine, diagnosePodmanAtBoot } from "./platform.ts";

const engine = { name: "Podman", version: "5.4.2", endpoint: { host: "unix:///p.sock" } };
const diagnose = (platform, missingWalls = []) =>
  diagnoseEngine(engine, { missingWalls, platform: { security: [], ...platform } });

test("the engine is named with what shapes its boxes", () => {
  expect(diagnose({ vm: "WSL 2", security: ["seccomp", "selinux"] })).toEqual({
    name: "engine",
    detail: "Podman 5.4.2 at unix:///p.sock (WSL 2, SELinux)",
  });
});

test("an engine that is refused, or lacks a wall, comes with its own remedy", () => {
  expect(diagnose({ refusal: { cause: "Why.", next: "How." } }).fix).toBe("Why. How.");
  expect(diagnose({}, ["the CPU cap"]).fix).toMatch(/the CPU cap.*Delegate=cpu memory pids/);
  expect(diagnose({}, ["the system call filter"]).fix).toMatch(/has seccomp\.$/);
});

test("Podman that would not bring boxes back after a reboot is a fault", () => {
  expect(diagnosePodmanAtBoot("enabled", false).fix).toBeUndefined();
  expect(diagnosePodmanAtBoot("", false).fix).toContain("sudo systemctl enable podman-restart");
  expect(diagnosePodmanAtBoot("", true).fix).toContain("enable-linger");
});
