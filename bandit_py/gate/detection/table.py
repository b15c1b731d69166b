"""The stacks that a table describes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.gate.detection.survey import Stack, Survey

MAKE = "Make"


@dataclass(frozen=True)
class Job:
    name: str
    command: str  # `{}` stands for the stack's program.
    reports: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # Only if one of these is there.
    says: str = ""  # Only if the manifest matches this.
    program: str = ""  # Only if this is installed too.


@dataclass(frozen=True)
class Recipe:
    name: str
    manifests: tuple[str, ...]
    program: str
    jobs: tuple[Job, ...]
    wrapper: str = ""  # A script in the repository that stands in for the program.
    setup: str | None = None
    keep: tuple[str, ...] = ()


GOLANGCI = tuple(f".golangci.{kind}" for kind in ("yml", "yaml", "toml", "json"))
PHPUNIT = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
PHPSTAN = ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon")
PHP_REPORT = '--log-junit "$FACTORY_REPORTS/php.xml"'
GO = (
    Job("test", "{} test -count=1 -json ./...", ("-",)),
    Job("lint", "golangci-lint run --fix=false", files=GOLANGCI, program="golangci-lint"),
    Job("lint", "{} vet ./..."),
    Job("build", "{} build -o /dev/null ./..."),
)
RUST = (
    Job("test", "{} test --workspace --no-fail-fast", ("-",)),
    Job(
        "lint",
        "{} clippy --workspace",
        files=("clippy.toml", ".clippy.toml"),
        program="cargo-clippy",
    ),
    Job("build", "{} build --workspace"),
)
PHP = (
    Job("test", f"php artisan test {PHP_REPORT}", files=("artisan",)),
    Job("test", f"vendor/bin/pest {PHP_REPORT}", says='"pestphp/pest"'),
    Job("test", f"vendor/bin/phpunit {PHP_REPORT}", files=PHPUNIT),
    Job("lint", "vendor/bin/pint --test", says='"laravel/pint"'),
    Job("typecheck", "vendor/bin/phpstan analyse --no-progress", files=PHPSTAN),
)
MAVEN = (
    Job("test", "{} -B --fail-at-end test", ("**/target/surefire-reports/TEST-*.xml",)),
    Job("lint", "{} -B checkstyle:check", says="maven-checkstyle-plugin"),
    Job("build", "{} -B -DskipTests package"),
)
GRADLE = (
    Job(
        "test", "{} --no-daemon --continue cleanTest test", ("**/build/test-results/**/TEST-*.xml",)
    ),
    Job("lint", "{} --no-daemon spotlessCheck", says=r"com\.diffplug\.spotless"),
    Job("build", "{} --no-daemon assemble"),
)
TARGETS = tuple(
    Job(name, f"{{}} {target}", says=rf"^([\w-]+ +)*{target}( +[\w-]+)* *::?(?![:=])")
    for name, targets in {
        "test": ("test", "tests", "check"),
        "lint": ("lint",),
        "typecheck": ("typecheck", "type-check"),
        "build": ("build",),
    }.items()
    for target in targets
)
GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
COMPOSER_INSTALL = "composer install --no-interaction"
RECIPES = (
    Recipe("Go", ("go.mod",), "go", GO, setup="go mod download"),
    Recipe("Rust", ("Cargo.toml",), "cargo", RUST, setup="cargo fetch", keep=("/target/",)),
    Recipe("PHP", ("composer.json",), "composer", PHP, setup=COMPOSER_INSTALL, keep=("/vendor/",)),
    Recipe("Maven", ("pom.xml",), "mvn", MAVEN, wrapper="mvnw"),
    Recipe("Gradle", GRADLE_FILES, "gradle", GRADLE, wrapper="gradlew", keep=("/.gradle/",)),
    Recipe(MAKE, ("GNUmakefile", "makefile", "Makefile"), "make", TARGETS),
)


def detect(survey: Survey) -> Iterator[Stack]:
    return (_follow(recipe, survey) for recipe in RECIPES if survey.has(*recipe.manifests))


def _follow(recipe: Recipe, survey: Survey) -> Stack:
    stack, program = Stack(recipe.name), recipe.program
    if survey.has(recipe.wrapper):
        is_program = os.access(survey.root / recipe.wrapper, os.X_OK)
        program = f"./{recipe.wrapper}" if is_program else f"sh {recipe.wrapper}"
    if not stack.can_run("java" if survey.has(recipe.wrapper) else program):
        return stack
    stack.setup, stack.keep = recipe.setup, recipe.keep
    for job in recipe.jobs:
        is_wanted = (
            survey.has(*job.files) if job.files else survey.says(job.says, *recipe.manifests)
        )
        if is_wanted and (not job.program or stack.can_run(job.program)):
            stack.add(job.name, job.command.format(program), *job.reports)
    return stack
