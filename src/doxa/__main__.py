from doxa.api.cli import main

main(prog_name="doxa")
