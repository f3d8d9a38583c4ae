// The files here are shaped like well-known ones: the official templates, and those of large projects.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { makeHome, sh } from "../checkout/test-rig.ts";
import { projectSchema } from "../config/project-settings.ts";
import { findFile } from "./find.ts";
import { readDevcontainer } from "./read.ts";

/** `%{` stands for the `${` of these files. `script` runs in the checkout, which is called shop. */
async function read(file, others = {}, script = "") {
  const home = makeHome("git init -q shop; echo made-up >outside.env; mkdir outside");
  for (const [path, content] of Object.entries({ ".devcontainer/devcontainer.json": file, ...others })) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    mkdirSync(dirname(join(home, "shop", path)), { recursive: true });
    writeFileSync(join(home, "shop", path), text.replaceAll("%{", "${"));
  }
  sh(join(home, "shop"), script);
  vi.stubEnv("OWNERS", "made-up");
  const found = await readDevcontainer(join(home, "shop"));
  expect(JSON.stringify(found)).not.toContain("made-up");
  projectSchema.parse(found.project);
  return { ...found, ignored: found.ignored.join("\n").replaceAll(home, "~") };
}

const DOCKERFILE = { ".devcontainer/Dockerfile": "FROM base\n" };

test("each form of command is read, and nothing of the owner's machine is passed on", async () => {
  const { project, ignored } = await read({
    containerEnv: { A: "%{containerWorkspaceFolder}/a", KEY: "%{localEnv:OWNERS}", PATH: "/x" },
    onCreateCommand: ["echo", "a b"],
    postCreateCommand: { one: "make", two: "cat %{localWorkspaceFolder}" },
    runArgs: ["--network=host"],
  });
  expect(project).toEqual({ image: "", env: { A: "/workspace/a" }, on_create: ["echo 'a b'", "make"], on_start: [] });
  expect(ignored).toMatch(/runArgs would open a wall.*PATH.*KEY.*postCreateCommand/s);
});

test.each([
  ['{\n  "image": "a"\n  "b": 1}', "devcontainer.json:3"],
  ['{"image": "a\\nRUN x"}', "image must be"],
  ['{"features": ["git"]}', "features must be a table"],
  ['{"service": "--help"}', "service must be the name"],
  ["[]", "the file"],
])("a wrong file is refused with its cause: %#", (text, cause) => expect(read(text)).rejects.toThrow(cause));

test("remoteEnv builds on containerEnv, or unsets it, and what it cannot add to stays", async () => {
  const { project, ignored } = await read({
    containerEnv: { A: "a", B: "b", C: "c" },
    remoteEnv: { A: "%{containerEnv:A}:more", B: "%{containerEnv:OF_THE_IMAGE}", C: null, D: "%{containerEnv:C:x}" },
  });
  expect(project.env).toEqual({ A: "a:more", B: "b", D: "c" });
  expect(ignored).toBe("the variable B uses a variable that is not passed on");
});

test("a file in a subfolder is used if it is the only one, and a file that is not read is named", () => {
  const home = makeHome("mkdir -p .devcontainer/api .devcontainer/web; touch .devcontainer/api/devcontainer.json");
  expect(findFile(home)).toEqual({ path: `${home}/.devcontainer/api/devcontainer.json`, unread: [] });
  sh(home, "touch .devcontainer/web/devcontainer.json; ln -s .devcontainer/web/devcontainer.json .devcontainer.json");
  const unread = [/\.devcontainer\.json, .* not a regular file/, /api.* several/, /web.* several/];
  expect(findFile(home)).toEqual({ unread: unread.map((text) => expect.stringMatching(text)) });
  sh(home, "touch .devcontainer/devcontainer.json");
  expect(findFile(home).path).toBe(`${home}/.devcontainer/devcontainer.json`);
});

test("an image with features", async () => {
  const { recipe, ports, ignored } = await read({
    image: "registry.test/devcontainers/python:1-3.12",
    features: { "r.test/node:1": { version: 22, yarn: false }, "r.test/go:1": "1.24", "r.test/gh": true, off: false },
    overrideFeatureInstallOrder: ["r.test/go"],
    forwardPorts: [8000, "localhost:9229", "db:5432", 70000],
    portsAttributes: { 8000: { label: "App" } },
    remoteUser: "vscode",
  });
  expect(recipe).toEqual({
    base: { image: "registry.test/devcontainers/python:1-3.12" },
    features: {
      "r.test/node:1": { version: "22", yarn: "false" },
      "r.test/go:1": { version: "1.24" },
      "r.test/gh": {},
    },
    featureOrder: ["r.test/go"],
  });
  expect(ports).toEqual([8000, 9229]);
  expect(ignored).toMatch(/^remoteUser has no effect.*\ndb:5432 in forwardPorts.*\n70000 in forwardPorts[^\n]*$/);
});

test("an agent's sandbox, with a Dockerfile, privileges and the owner's time zone", async () => {
  const { recipe, project, ignored } = await read(
    {
      build: {
        dockerfile: "Dockerfile",
        target: "dev",
        args: {
          TZ: "%{localEnv:OWNERS:America/Lima}",
          TOKEN: "%{env:OWNERS}",
          DEEP: "%{localEnv:A:%{localEnv:OWNERS}}",
        },
        options: ["--secret=id=a,src=/etc/shadow"],
      },
      runArgs: ["--cap-add=NET_ADMIN"],
      mounts: ["source=history-%{devcontainerId},target=/history,type=volume"],
      workspaceMount: "source=%{localWorkspaceFolder},target=/workspace,type=bind,consistency=delegated",
      workspaceFolder: "/workspace",
    },
    DOCKERFILE,
  );
  expect(recipe.base).toEqual({
    dockerfile: ".devcontainer/Dockerfile",
    context: ".devcontainer",
    target: "dev",
    args: { TZ: "America/Lima" },
  });
  expect(project).toEqual(projectSchema.parse({}));
  expect(ignored).toMatch(/runArgs would.*mounts would.*build.options would.*TOKEN uses.*DEEP uses/s);
});

test("the old spelling of a build", async () => {
  expect((await read({ dockerFile: "Dockerfile", context: ".." }, DOCKERFILE)).recipe.base).toMatchObject({
    dockerfile: ".devcontainer/Dockerfile",
    context: "",
  });
});

test.each([
  [{ context: "../.." }, "", "its context ~ is outside the checkout"],
  [{ context: "/etc" }, "", "its context /etc is outside the checkout"],
  [{ context: "../link" }, "ln -s ../outside link", "its context ~/shop/link is outside the checkout"],
  [{ dockerfile: "../link" }, "ln -s ../outside.env link", "its Dockerfile ~/shop/link is outside the checkout"],
  [{ dockerfile: "Missing" }, "", "its Dockerfile ~/shop/.devcontainer/Missing does not exist"],
])("the build %j is refused", async (build, script, cause) => {
  const found = await read({ build: { dockerfile: "Dockerfile", ...build }, features: { a: {} } }, DOCKERFILE, script);
  expect(found.recipe).toBeUndefined();
  expect(found.ignored).toBe(`build, because ${cause}\nfeatures, because there is no image to add them to`);
});

test.each([
  [{ build: { dockerfile: "Dockerfile", context: "%{localEnv:HOME}" } }],
  [{ build: { dockerfile: "%{localEnv:HOME}/Dockerfile" } }],
  [{ build: { dockerfile: "Dockerfile", context: "link" } }],
  [{ dockerComposeFile: "compose.yaml", service: "app" }],
  [{ image: "base", features: { a: {} }, overrideFeatureInstallOrder: ["r.test/%{env:HOME}"] }],
])("the builder is given no variable that it would fill from the owner's: %j", async (file) => {
  const compose = "services: { app: { build: { args: ['A=$%{localEnv:https_proxy}'] } } }";
  const { recipe, ignored } = await read(
    file,
    { ...DOCKERFILE, ".devcontainer/compose.yaml": compose },
    "cd .devcontainer; name='$''{localEnv:HOME}'; mkdir $name; touch $name/Dockerfile; ln -s $name link",
  );
  expect([recipe, ignored]).toEqual([undefined, "the image, because its build uses a variable that is not passed on"]);
});

test.each([
  ["/workspaces/%{localWorkspaceFolderBasename}", undefined, "/workspaces/shop", "/workspaces/shop", undefined],
  ["/workspaces/shop/apps/web/", undefined, "/workspaces/shop/apps/web", "/workspaces/shop", "apps/web"],
  ["/usr/src/app", "source=%{localWorkspaceFolder},target=/usr/src/app", "/usr/src/app", "/usr/src/app", undefined],
  ["/src/shop/api", "type=bind,src=%{localWorkspaceFolder}/..,dst=/src", "/src/shop/api", "/src/shop", "api"],
  ["/workspace/api", "source=%{localWorkspaceFolder},target=/workspace", "/workspace/api", undefined, "api"],
])("workspaceFolder %s", async (workspaceFolder, workspaceMount, path, link, folder) => {
  const { project, ignored } = await read({
    workspaceFolder,
    workspaceMount,
    postCreateCommand: "ls %{containerWorkspaceFolder}",
  });
  expect([project.links, project.folder, ignored]).toEqual([link && { [link]: "" }, folder, ""]);
  expect(project.on_create).toEqual([`${folder ? `cd ./${folder} || exit; ` : ""}ls ${path}`]);
});

test.each(["/", "/usr", "/root/", "/usr/local/bin", "/etc/x", "/a/../walledbox", "/workspace/other", "code"])(
  "workspaceFolder %s is left out",
  async (workspaceFolder) => {
    const { project, ignored } = await read({ workspaceFolder, remoteEnv: { A: "%{containerWorkspaceFolder}" } });
    expect([project.links, project.env]).toEqual([undefined, { A: "/workspace" }]);
    expect(ignored).toContain(`workspaceFolder ${workspaceFolder} `);
  },
);

describe("dockerComposeFile", () => {
  const COMPOSE = { dockerComposeFile: "compose.yaml", service: "app" };
  const withService = (yaml, others = {}, script = "") =>
    read(COMPOSE, { ".devcontainer/compose.yaml": `services:\n  app:\n${yaml}`, ...others }, script);

  test("a language's template with PostgreSQL", async () => {
    const compose = `version: '3.8'
services:
  app:
    build:
      context: ..
      dockerfile: .devcontainer/Dockerfile
      args: [VARIANT=3.12, OWNERS]
    volumes:
      - ../..:/workspaces:cached
      - /var/run/docker.sock:/var/run/docker-host.sock
      - gems:/gems
    command: sleep infinity
    network_mode: service:db
    cap_add: [SYS_PTRACE]
    env_file: .env
  db:
    image: postgres:latest
`;
    const { recipe, project, ports, ignored } = await read(
      { ...COMPOSE, workspaceFolder: "/workspaces/%{localWorkspaceFolderBasename}", forwardPorts: [5000, "db:5432"] },
      { ...DOCKERFILE, ".devcontainer/compose.yaml": compose, ".devcontainer/.env": "POSTGRES_DB=shop\r\n" },
    );
    expect(recipe.base).toEqual({ context: "", dockerfile: ".devcontainer/Dockerfile", args: { VARIANT: "3.12" } });
    expect(project).toMatchObject({ env: { POSTGRES_DB: "shop" }, links: { "/workspaces/shop": "" } });
    expect(ports).toEqual([5000, 5432]);
    expect(ignored).toMatch(
      /^cap_add of the service app would.*\n.*argument OWNERS.*\nthe mount at \/var\/run\S* would/,
    );
  });

  test("a project's own file with an override, anchors and variables", async () => {
    const base = `x-shared: &shared
  environment: { MODE: production, WORKERS: 4, DEBUG: false, OWNERS: }
services:
  web:
    <<: *shared
    image: "shop:%{TAG:-latest}"
    ports: ["3000:3000"]
  db: { image: postgres }
  mail: { image: mail }
`;
    const override = `services:
  web:
    ports: !reset []
    environment:
      - MODE=development
      - URL=postgres://%{DB_USER}:%{OWNERS:-dev}@db/a=b$$1
      - SET=%{DB_USER:+yes}%{OWNERS:+no}%{OWNERS-%{DB_USER}}
    volumes:
      - { type: bind, source: ./backend, target: /app }
      - ~/.ssh:/root/.ssh
`;
    const { recipe, project, ignored } = await read(
      {
        dockerComposeFile: ["../compose.yaml", "extend.yaml"],
        service: "web",
        runServices: ["db"],
        workspaceFolder: "/app/web",
        containerEnv: { WORKERS: 1 },
      },
      { "compose.yaml": base, ".devcontainer/extend.yaml": override, ".env": "TAG=7\nDB_USER=ada" },
    );
    expect(recipe.base).toEqual({ image: "shop:7" });
    expect(project).toMatchObject({
      compose_files: ["compose.yaml", ".devcontainer/extend.yaml"],
      compose_service: "web",
      run_services: ["db"],
    });
    expect(project.env).toEqual({
      MODE: "development",
      WORKERS: "1",
      DEBUG: "false",
      URL: "postgres://ada:dev@db/a=b$1",
      SET: "yesada",
    });
    expect(project).toMatchObject({ links: { "/app": "backend" }, folder: "backend/web" });
    expect(ignored).toContain("the mount at /root/.ssh would open a wall");
  });

  test("a service that extends one of another file takes its paths from there", async () => {
    const { recipe } = await withService("    extends: { file: ../docker/base.yaml, service: base }", {
      "docker/base.yaml": "services:\n  base:\n    build: .",
      "docker/Dockerfile": "",
    });
    expect(recipe.base).toMatchObject({ context: "docker", dockerfile: "docker/Dockerfile" });
  });

  test.each([
    ["../../outside.env", "is outside the checkout"],
    ["link.env", "is outside the checkout"],
    [".env", "is one that git ignores"],
    ["../.git/private", "is one that git ignores"],
    ["missing.env", "does not exist"],
  ])("the env file %s is not read", async (path, cause) => {
    const { project, ignored } = await withService(
      `    env_file: [${path}, { path: optional.env, required: false }]\n    environment: [B=$A]`,
      { ".gitignore": ".env" },
      "echo A=made-up | tee ../outside.env .git/private >.devcontainer/.env; ln -s ../../outside.env .devcontainer/link.env",
    );
    expect(project.env).toEqual({});
    expect(ignored).toMatch(new RegExp(`^the env file \\S+ ${cause}; .*--env-file.*\nthe variable B [^\n]*$`));
  });

  test("a file that a git filter may have decrypted reaches neither the variables nor the build", async () => {
    const { project, ignored } = await withService(
      "    env_file: [../secret.env]\n    build: { context: .., dockerfile: .devcontainer/Dockerfile }",
      { ...DOCKERFILE, "secret.env": "A=made-up", ".gitattributes": "secret.env filter=git-crypt" },
      "git config filter.git-crypt.smudge cat",
    );
    expect(project.env).toEqual({});
    expect(ignored).toMatch(/secret.env is one that a git filter may have decrypted.*\nsecret.env in the build/);
  });

  test("an env file of a submodule is read only if the submodule does not ignore it", async () => {
    const { project, ignored } = await withService(
      "    env_file: [../api/.env, ../api/shared.env]",
      { "api/.gitignore": ".env", "api/.env": "A=made-up", "api/shared.env": "B=1" },
      "cd api; git init -q; git add .; git commit -qm one; cd ..; git add api",
    );
    expect(project.env).toEqual({ B: "1" });
    expect(ignored).toContain("api/.env is one that git ignores");
  });

  test.each([
    ["   - [", "compose.yaml:3 is not YAML"],
    ["    image: [1]", "has a wrong image"],
    ["    extends: app", "extends itself"],
    ["", 'no service named "app"'],
  ])("a wrong service is left out with its cause: %j", async (yaml, cause) => {
    expect((await withService(yaml)).ignored).toMatch(new RegExp(`^dockerComposeFile, because .*${cause}`));
  });
});
