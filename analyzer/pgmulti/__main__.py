from pgmulti.cli import program

program()
