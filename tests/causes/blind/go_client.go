// Asks a slow service one question at a time.
package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
)

func main() {
	for i := 0; i < 8; i++ {
		service, err := net.Dial("tcp", os.Getenv("SLOW"))
		if err != nil {
			panic(err)
		}
		fmt.Fprint(service, "GET / HTTP/1.0\r\n\r\n")
		bufio.NewReader(service).ReadString('\n') // CAUSE
		service.Close()
	}
}
