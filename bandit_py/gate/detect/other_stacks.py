"""Detects the checks of Go, Rust, PHP, Maven, Gradle, Make and just projects, from a table."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.gate.detect.scripts import MAKEFILES


@dataclass(frozen=True)
class CheckRecipe:
    """One check that a stack may have, and the conditions under which it has it."""

    name: str
    command: str  # `{}` stands for the stack's program.
    reports: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # Only if one of these is there.
    pattern: str = ""  # Only if the manifest matches this.
    program: str = ""  # Only if this is installed too.


@dataclass(frozen=True)
class StackRecipe:
    """How to recognise a language or build tool, and the checks and `setup` that go with it."""

    name: str
    manifests: tuple[str, ...]
    program: str
    checks: tuple[CheckRecipe, ...]
    wrapper: str = ""  # A script in the repository that stands in for the program.
    setup: str | None = None
    keep: tuple[str, ...] = ()


GOLANGCI = tuple(f".golangci.{kind}" for kind in ("yml", "yaml", "toml", "json"))
PHPUNIT = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
PHPSTAN = ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon")
PHP_REPORT = '--log-junit "$FACTORY_REPORTS/php.xml"'
GO = (
    CheckRecipe("test", "{} test -count=1 -json ./...", ("-",)),
    CheckRecipe("test", "{} test -count=1 -json -vet=off -short ./...", ("-",)),
    CheckRecipe("lint", "golangci-lint run --fix=false", files=GOLANGCI, program="golangci-lint"),
    CheckRecipe("lint", "{} vet ./..."),
    CheckRecipe("build", "{} build -o /dev/null ./..."),
)
RUST = (
    CheckRecipe("test", "{} test --workspace --no-fail-fast", ("-",)),
    CheckRecipe(
        "test", "{} test --workspace --all-features --no-fail-fast", ("-",), pattern=r"^\[features"
    ),
    CheckRecipe("test", "{} test --no-fail-fast", ("-",), pattern=r"^\[workspace"),
    CheckRecipe("test", "{} test --tests --no-fail-fast", ("-",)),
    CheckRecipe(
        "lint",
        "{} clippy --workspace",
        files=("clippy.toml", ".clippy.toml"),
        program="cargo-clippy",
    ),
    CheckRecipe("build", "{} build --workspace"),
)
PHP = (
    CheckRecipe("test", f"php artisan test {PHP_REPORT}", files=("artisan",)),
    CheckRecipe("test", f"vendor/bin/pest {PHP_REPORT}", pattern='"pestphp/pest"'),
    CheckRecipe("test", f"vendor/bin/phpunit {PHP_REPORT}", files=PHPUNIT),
    CheckRecipe("lint", "vendor/bin/pint --test", pattern='"laravel/pint"'),
    CheckRecipe("typecheck", "vendor/bin/phpstan analyse --no-progress", files=PHPSTAN),
)
MAVEN = (
    CheckRecipe("test", "{} -B --fail-at-end test", ("**/target/surefire-reports/TEST-*.xml",)),
    CheckRecipe("lint", "{} -B checkstyle:check", pattern="maven-checkstyle-plugin"),
    CheckRecipe("build", "{} -B -DskipTests package"),
)
GRADLE = (
    CheckRecipe(
        "test", "{} --no-daemon --continue cleanTest test", ("**/build/test-results/**/TEST-*.xml",)
    ),
    CheckRecipe("lint", "{} --no-daemon spotlessCheck", pattern=r"com\.diffplug\.spotless"),
    CheckRecipe("build", "{} --no-daemon assemble"),
)
TARGETS = tuple(
    CheckRecipe(
        name, f"{{}} {target}", pattern=rf"^@?([\w-]+ +)*{target}( +\*?[\w-]+)* *::?(?![:=])"
    )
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
LANGUAGES = (
    StackRecipe("Go", ("go.mod",), "go", GO, setup="go mod download"),
    StackRecipe("Rust", ("Cargo.toml",), "cargo", RUST, setup="cargo fetch", keep=("/target/",)),
    StackRecipe(
        "PHP", ("composer.json",), "composer", PHP, setup=COMPOSER_INSTALL, keep=("/vendor/",)
    ),
    StackRecipe("Maven", ("pom.xml",), "mvn", MAVEN, wrapper="mvnw"),
    StackRecipe("Gradle", GRADLE_FILES, "gradle", GRADLE, wrapper="gradlew", keep=("/.gradle/",)),
)
TASK_RUNNERS = (
    StackRecipe("Make", MAKEFILES, "make", TARGETS),
    StackRecipe("just", ("justfile", "Justfile", ".justfile"), "just", TARGETS),
)


def detect(facts: RepositoryFacts, recipes: Iterable[StackRecipe]) -> Iterator[list[DetectedStack]]:
    """Yield each stack whose manifest is there: with its `setup`, and then without it.

    A `setup` fetches all that the manifest names, and the checks may need only a part of that.
    """
    for recipe in recipes:
        if facts.has(*recipe.manifests):
            stack = _apply(recipe, facts)
            yield [stack, _apply(replace(recipe, setup=None), facts)] if stack.setup else [stack]


def _apply(recipe: StackRecipe, facts: RepositoryFacts) -> DetectedStack:
    """Return the recipe's checks that fit the repository, or none if its program is missing."""
    stack = DetectedStack(recipe.name)
    program = recipe.program
    needed = recipe.program
    if facts.has(recipe.wrapper):
        is_executable = os.access(facts.root / recipe.wrapper, os.X_OK)
        program = f"./{recipe.wrapper}" if is_executable else f"sh {recipe.wrapper}"
        needed = "java"
    if not stack.require(needed):
        return stack
    stack.setup = recipe.setup
    stack.keep = recipe.keep
    for check in recipe.checks:
        if check.files:
            is_wanted = facts.has(*check.files)
        else:
            is_wanted = facts.contains(check.pattern, *recipe.manifests)
        if is_wanted and (not check.program or stack.require(check.program)):
            stack.add(check.name, check.command.format(program), *check.reports)
    return stack
