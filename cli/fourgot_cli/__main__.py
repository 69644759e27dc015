from fourgot_cli.main import main

main()
