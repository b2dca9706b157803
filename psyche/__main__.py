from psyche.cli.main import main

main()
