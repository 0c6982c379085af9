// Box is the one program in the tests' images. It carries out the commands on its
// command line, which "+" separates, and exits with 1 at the first that fails.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	// As a container's first process, it would not be ended by these without a handler.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGUSR1)
	go func() {
		fmt.Println("stopped by", <-stop)
		os.Exit(0)
	}()
	for command := range strings.SplitSeq(strings.Join(os.Args[1:], " "), " + ") {
		verb, rest, _ := strings.Cut(command, " ")
		first, second, _ := strings.Cut(rest, " ")
		if err := do(verb, first, second); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func do(verb, first, second string) error {
	number, _ := strconv.Atoi(first)
	switch verb {
	case "say":
		fmt.Println(strings.TrimSpace(first + " " + second))
	case "env":
		fmt.Printf("%s=%s\n", first, os.Getenv(first))
	case "id":
		fmt.Printf("id=%d:%d\n", os.Getuid(), os.Getgid())
	case "groups":
		return show(os.Getgroups())
	case "pwd":
		return show(os.Getwd())
	case "hostname":
		return show(os.Hostname())
	case "lookup":
		return show(net.LookupHost(first))
	case "copy":
		_, err := io.Copy(os.Stdout, os.Stdin)
		return err
	case "cat":
		text, err := os.ReadFile(first)
		return show(string(text), err)
	case "write":
		return os.WriteFile(first, []byte(second), 0o644)
	case "await":
		for text := []byte(nil); string(text) != second; time.Sleep(10 * time.Millisecond) {
			text, _ = os.ReadFile(first)
		}
	case "own":
		return errors.Join(os.MkdirAll(second, 0o700), os.Chown(second, number, number))
	case "become":
		return errors.Join(syscall.Setgroups(nil), syscall.Setgid(number), syscall.Setuid(number))
	case "serve":
		return serve(first, second)
	case "get":
		return get(http.DefaultClient, first, "")
	case "api":
		return askAPI(first)
	case "stay":
		time.Sleep(time.Hour)
	case "exit":
		os.Exit(number)
	default:
		return fmt.Errorf("there is no command %q", verb)
	}
	return nil
}

func show[T string | []string | []int](value T, err error) error {
	if err == nil {
		fmt.Println(value)
	}
	return err
}

// serve answers / with the text, and any other path with that file.
func serve(address, text string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("serving", address)
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			fmt.Fprint(w, text)
		} else {
			http.ServeFile(w, r, r.URL.Path)
		}
	}))
}

func get(client *http.Client, url, token string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return show(fmt.Sprint(response.StatusCode, " ", string(body)), err)
}

// askAPI is get with the pod's service account. The URL may refer to the environment.
func askAPI(url string) error {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	token, tokenErr := os.ReadFile(account + "token")
	authority, authorityErr := os.ReadFile(account + "ca.crt")
	if err := errors.Join(tokenErr, authorityErr); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return get(&http.Client{Transport: transport}, os.ExpandEnv(url), string(token))
}
