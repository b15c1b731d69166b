from bandit_py.cli.main import main

main()
