package scenario

import (
	"encoding/json"
	"slices"
	"strconv"
)

// schema is the part of JSON Schema, draft 7, that the language needs.
type schema struct {
	Schema      string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Markdown is what editors built on the YAML language server show on hover.
	Markdown string   `json:"markdownDescription,omitempty"`
	Default  any      `json:"default,omitempty"`
	Type     []string `json:"type,omitempty"`
	Const    any      `json:"const,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	Pattern  string   `json:"pattern,omitempty"`
	Minimum  *int     `json:"minimum,omitempty"`
	Maximum  *int     `json:"maximum,omitempty"`
	Items    *schema  `json:"items,omitempty"`

	Required      []string           `json:"required,omitempty"`
	Properties    map[string]*schema `json:"properties,omitempty"`
	MinProperties int                `json:"minProperties,omitempty"`
	// AdditionalProperties is a *schema, or false.
	AdditionalProperties any                `json:"additionalProperties,omitempty"`
	Dependencies         map[string]*schema `json:"dependencies,omitempty"`
	AnyOf                []*schema          `json:"anyOf,omitempty"`
	Definitions          map[string]*schema `json:"definitions,omitempty"`
}

const definitions = "#/definitions/"

var (
	scalarSchema   = &schema{Type: []string{"string", "number", "boolean"}}
	nullSchema     = &schema{Type: []string{"null"}}
	templateSchema = &schema{Ref: definitions + "template"}
)

// orTemplate also allows a string with ${{ }}, which may give a value of any type.
func orTemplate(s *schema) *schema {
	if slices.Contains(s.Type, "string") && s.Pattern == "" || slices.Contains(s.AnyOf, templateSchema) {
		return s
	}
	return either(s, templateSchema)
}

func either(s, other *schema) *schema {
	if s.AnyOf != nil {
		return &schema{AnyOf: append(slices.Clone(s.AnyOf), other)}
	}
	return &schema{AnyOf: []*schema{s, other}}
}

// filled has an object's schema refuse an empty one.
func filled(object *schema) *schema {
	object.MinProperties = 1
	return object
}

func objectSchema(keys []key) *schema {
	object := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, AdditionalProperties: false}
	for _, k := range keys {
		property := *k.schema
		property.Description, property.Markdown = k.doc, k.doc
		if number, err := strconv.Atoi(k.fallback); err == nil {
			property.Default = number
		} else if k.fallback == "true" {
			property.Default = true
		} else if k.fallback != "" {
			property.Default = k.fallback
		}
		object.Properties[k.name] = &property
		if k.required {
			object.Required = append(object.Required, k.name)
		}
	}
	return object
}

// emptyAllowed is objectSchema for a map whose keys may be left without a value.
func emptyAllowed(keys []key) *schema {
	for i := range keys {
		if !keys[i].required {
			keys[i].schema = either(keys[i].schema, nullSchema)
		}
	}
	return objectSchema(keys)
}

// verbSchema describes a map whose first key is its verb.
func verbSchema(keys []key) *schema {
	keys[0].required = true
	object := objectSchema(keys)
	object.Title = keys[0].name
	return object
}

// Schema returns the JSON Schema of scenario files, with a description of every key.
func Schema() []byte {
	keys := new(Scenario).keys()
	keys[0].required, keys[1].required = true, true
	root := emptyAllowed(keys)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "Seatrial scenario"

	step, fault := &schema{}, &schema{}
	root.Definitions = map[string]*schema{
		"template": {Type: []string{"string"}, Pattern: `\$\{\{`},
		"step":     step, "fault": fault,
	}
	for _, v := range verbs {
		root.Definitions[v.name] = verbSchema(v.keys(v.zero()))
		step.AnyOf = append(step.AnyOf, &schema{Ref: definitions + v.name})
		if isFaultRow(v) {
			fault.AnyOf = append(fault.AnyOf, &schema{Ref: definitions + v.name})
		}
	}
	inject := root.Definitions["inject"]
	inject.Dependencies = map[string]*schema{}
	for _, f := range apiFaults {
		for _, option := range f.options {
			inject.Dependencies[option] = &schema{Properties: map[string]*schema{"inject": orTemplate(&schema{Const: f.name})}}
		}
	}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		// A schema holds only strings, numbers and other schemas.
		panic(err)
	}
	return append(text, '\n')
}
