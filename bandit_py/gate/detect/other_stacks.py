"""The stacks that a table describes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts

MAKE = "Make"


@dataclass(frozen=True)
class CheckRecipe:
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
    jobs: tuple[CheckRecipe, ...]
    wrapper: str = ""  # A script in the repository that stands in for the program.
    setup: str | None = None
    keep: tuple[str, ...] = ()


GOLANGCI = tuple(f".golangci.{kind}" for kind in ("yml", "yaml", "toml", "json"))
PHPUNIT = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
PHPSTAN = ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon")
PHP_REPORT = '--log-junit "$FACTORY_REPORTS/php.xml"'
GO = (
    CheckRecipe("test", "{} test -count=1 -json ./...", ("-",)),
    CheckRecipe("lint", "golangci-lint run --fix=false", files=GOLANGCI, program="golangci-lint"),
    CheckRecipe("lint", "{} vet ./..."),
    CheckRecipe("build", "{} build -o /dev/null ./..."),
)
RUST = (
    CheckRecipe("test", "{} test --workspace --no-fail-fast", ("-",)),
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
    CheckRecipe("test", f"vendor/bin/pest {PHP_REPORT}", says='"pestphp/pest"'),
    CheckRecipe("test", f"vendor/bin/phpunit {PHP_REPORT}", files=PHPUNIT),
    CheckRecipe("lint", "vendor/bin/pint --test", says='"laravel/pint"'),
    CheckRecipe("typecheck", "vendor/bin/phpstan analyse --no-progress", files=PHPSTAN),
)
MAVEN = (
    CheckRecipe("test", "{} -B --fail-at-end test", ("**/target/surefire-reports/TEST-*.xml",)),
    CheckRecipe("lint", "{} -B checkstyle:check", says="maven-checkstyle-plugin"),
    CheckRecipe("build", "{} -B -DskipTests package"),
)
GRADLE = (
    CheckRecipe(
        "test", "{} --no-daemon --continue cleanTest test", ("**/build/test-results/**/TEST-*.xml",)
    ),
    CheckRecipe("lint", "{} --no-daemon spotlessCheck", says=r"com\.diffplug\.spotless"),
    CheckRecipe("build", "{} --no-daemon assemble"),
)
TARGETS = tuple(
    CheckRecipe(name, f"{{}} {target}", says=rf"^([\w-]+ +)*{target}( +[\w-]+)* *::?(?![:=])")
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


def detect(survey: RepositoryFacts) -> Iterator[DetectedStack]:
    return (_follow(recipe, survey) for recipe in RECIPES if survey.has(*recipe.manifests))


def _follow(recipe: Recipe, survey: RepositoryFacts) -> DetectedStack:
    stack, program = DetectedStack(recipe.name), recipe.program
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
